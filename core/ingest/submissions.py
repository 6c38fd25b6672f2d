"""Turns that are handed in directly, not found in a log."""

from collections.abc import Sequence
from dataclasses import replace

from .. import clock
from ..config import Config
from ..errors import InputError
from ..ids import digest
from ..model import Proposal, Turn
from ..proposals.history import history_of
from ..proposals.queue import REVIEWER, save
from ..review import curation
from ..review.ranking import pending_entries
from ..store import Store
from ..text.redact import redact
from .forgetting import honour_exclusions
from .request import ScanReport, ScanRequest, TurnFilter, quietly
from .run_distiller import distil
from .scanning import Scan
from .store_turns import store_turns

_ANY = ScanRequest(since="all")


def submit(config: Config, store: Store, turns: Sequence[Turn]) -> ScanReport:
    """Store these turns and distil just them. Agents call this unattended, so the watcher's daily caps apply."""
    honour_exclusions(config, store)
    turn_filter = TurnFilter(_ANY, config)
    admitted = [
        replace(turn, text=redact(turn.text), before=redact(turn.before)) for turn in turns if turn_filter.admits(turn)
    ]
    new = store_turns(store, admitted)
    report = ScanReport(turns=len(new), repeats=len(admitted) - len(new), distiller=config.distiller)
    if not admitted:
        return report
    wanted = {turn.id for turn in admitted}
    client = Scan(config, store, _ANY).open_client(watching=True)
    return distil(config, store, turn_filter, lambda turn: turn.id in wanted, report, quietly, client)


def propose_turn(config: Config, store: Store, turn: Turn) -> Proposal:
    """Make a proposal of a turn in which no distiller saw a lesson. If one that waits quotes it, that is returned."""
    from ..distill.offline import word_turn

    if config.excludes(turn.project):
        raise InputError(f"{turn.project} is excluded, so its words are not stored. Take it out of `exclude` first.")
    for entry in pending_entries(store):
        if any(critique.turn == turn.id for critique in entry.proposal.evidence):
            return entry.proposal
    store_turns(store, [turn])
    if turn.origin == "human" and (stored := store.turns.get(turn.id)):  # the reviewer's own act, so it can be undone
        return curation.outcome(curation.propose(store, [stored]))[0]
    worded = word_turn(store.turns.get(turn.id) or turn)
    name = digest(REVIEWER, turn.id, length=8)
    with store.transaction():
        decided = history_of(store).latest()
        while name in decided:  # the reviewer has thought again
            name = digest(name, length=8)
        belief = 1.0 if turn.origin == "human" else 0.5  # what an agent hands in must not jump the queue
        proposal = replace(worded, id=name, distiller=REVIEWER, belief=belief, created=clock.now())
        save(store, proposal)
    return proposal
