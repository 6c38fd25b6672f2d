"""Bringing back an earlier version of a rule, or one that has left its files."""

from dataclasses import replace

from ..config import Config
from ..errors import NotFoundError
from ..memory.links import resolved
from ..memory.seats import seat_of
from ..memory.writes import WRITES
from ..model import Rule, Target
from ..store import Store
from .amendments import revised, targets_of, wanted_again
from .drafts import draft_of_rule
from .history import history_of


def restored(config: Config, store: Store, rule: Rule, version: int | None) -> Rule:
    """The rule in a version, counted from 1, or else its last, and wished to where it last stood."""
    if version is not None and not 1 <= version <= len(rule.versions):
        raise NotFoundError(f"That rule has versions 1 to {len(rule.versions)}. `saidonce why {rule.id}` shows them.")
    draft = replace(draft_of_rule(config, rule), text=rule.versions[(version or 0) - 1].text)
    return wanted_again(config, revised(config, replace(rule, targets=_last_targets(store, rule)), draft))


def _last_targets(store: Store, rule: Rule) -> tuple[Target, ...]:
    if present := targets_of(rule):
        return present
    for decision in reversed(history_of(store).standing):
        for before in (change.before for change in decision.changes):
            if before and before.id == rule.id and (targets := targets_of(before)):
                return tuple(_seated(store, target, before, decision.write) for target in targets)
    return ()


def _seated(store: Store, target: Target, rule: Rule, write_id: str) -> Target:
    """With its seat, if the store still has the write that took the line out."""
    write = store.shelf(WRITES).get(write_id)
    removals = (file.edit for file in (write.files if write else ()) if resolved(file.path) == resolved(target.file))
    seats = (seat_of(each, removal) for removal in removals for each in rule.placements if each.file == target.file)
    return replace(target, seat=next(seats, None))
