"""The decision log, read with undo and redo taken into account, and how often this reviewer accepts."""

import getpass
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from .. import clock
from ..ids import fresh_id
from ..labels import count
from ..model import Curation, Decision, Move, Verb, Verdict
from ..store import Store


@dataclass(frozen=True, slots=True)
class History:
    """The decisions of the log, sorted into those that hold and those that were undone."""

    active: tuple[Decision, ...]
    """The decisions that hold, oldest first. `undo` takes back the last."""
    undone: tuple[Decision, ...]
    """What `redo` can make again, the next one last. A new decision empties it."""
    writes: dict[str, str]
    """For each decision, the latest file write that it, its undo or its redo made."""

    @property
    def standing(self) -> tuple[Decision, ...]:
        """The name that `active` had in the first release."""
        return self.active

    def verdicts(self) -> list[tuple[Decision, Verdict]]:
        """Every verdict that holds, oldest first. A proposal that came back has several."""
        return [(decision, verdict) for decision in self.active for verdict in decision.verdicts]

    def waiting_moves(self) -> list[Move]:
        """The moves that are approved and not yet written. Of two for the same lines, the later counts."""
        done = {name for decision in self.active for name in decision.moved}
        moves = {(each.file, each.line, each.fingerprint): each for one in self.active for each in one.moves}
        return [move for move in moves.values() if move.id not in done]

    def latest(self) -> dict[str, tuple[Decision, Verdict]]:
        """The newest verdict on each judged proposal, by its id."""
        return {verdict.proposal: (decision, verdict) for decision, verdict in self.verdicts()}


def replay(log: Iterable[Decision]) -> History:
    active: dict[str, Decision] = {}
    undone: dict[str, Decision] = {}
    writes: dict[str, str] = {}
    for decision in log:
        if decision.verb in ("undo", "redo"):
            source, sink = (active, undone) if decision.verb == "undo" else (undone, active)
            if decision.concerns in source:  # it may have been lost to damage
                sink[decision.concerns] = source.pop(decision.concerns)
        else:
            active[decision.id] = decision
            undone.clear()
        writes[decision.concerns or decision.id] = decision.write
    return History(tuple(active.values()), tuple(undone.values()), writes)


def history_of(store: Store) -> History:
    return replay(store.decisions.all())


def new_decision(verb: Verb, **fields: Any) -> Decision:
    try:
        reviewer = getpass.getuser()
    except (KeyError, OSError):
        reviewer = "unknown"
    return Decision(id=fresh_id(), verb=verb, time=clock.now(), by=reviewer, **fields)


def record(store: Store, decision: Decision, write: str = "") -> Decision:
    """Append a decision and make its changes to rules, in one transaction."""
    decision = replace(decision, write=write)
    with store.transaction():
        store.decisions.put(decision)
        for change in decision.changes:
            if change.after:
                store.rules.put(change.after)
            elif change.before:
                store.rules.remove(change.before.id)
    return decision


def describe(decision: Decision) -> str:
    """A phrase such as `accept "Use uv."` or `apply 3 rules`."""
    if decision.verb == "apply":
        return f"apply {count(len(decision.changes) + len(decision.reverts) + len(decision.moved), 'change')}"
    if moves := decision.moves:
        return f'{decision.verb} "{moves[0].title}"' + f" and {len(moves) - 1} more" * (len(moves) > 1)
    if decision.curation and not decision.verdicts:
        return _describe_curation(decision.verb, decision.curation)
    if len(decision.verdicts) > 1:
        return f"{decision.verb} {count(len(decision.verdicts), 'proposal')}"
    texts = [rule.text for change in decision.changes for rule in (change.after, change.before) if rule]
    texts += [verdict.offered[verdict.choice or "b"] for verdict in decision.verdicts]
    return f'{decision.verb} "{texts[0]}"' if texts else decision.verb


def _describe_curation(verb: Verb, curation: Curation) -> str:
    first = next(iter(curation.corrections), None)
    if first and verb in ("drop", "split", "propose"):
        return f'{verb} {count(len(first.quotes), "quote")} {"for" if first.belongs else "from"} "{first.text}"'
    return " ".join([verb, *(f'"{each.wordings[each.suggested]}"' for each in curation.proposals[1:2])])


PRIOR = 4
"""Imagined verdicts, half of them accepts, that keep the first few real ones from swinging the ranking."""


@dataclass(frozen=True, slots=True)
class Rate:
    """How many of the decided proposals were accepted."""

    accepted: int = 0
    decided: int = 0

    @property
    def share(self) -> float | None:
        return self.accepted / self.decided if self.decided else None

    @property
    def smoothed(self) -> float:
        return (self.accepted + PRIOR / 2) / (self.decided + PRIOR)


def overall(verdicts: Iterable[tuple[Decision, Verdict]]) -> Rate:
    return rates_by(verdicts, lambda decision, verdict: "").get("", Rate())


def rates_by(verdicts: Iterable[tuple[Decision, Verdict]], key: Callable[[Decision, Verdict], str]) -> dict[str, Rate]:
    accepted: Counter[str] = Counter()
    decided: Counter[str] = Counter()
    for decision, verdict in verdicts:
        name = key(decision, verdict)
        decided[name] += 1
        accepted[name] += decision.verb == "accept"
    return {name: Rate(accepted[name], total) for name, total in decided.items()}
