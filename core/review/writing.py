"""Bringing the memory files in line with the approved rules: one plan to show, and one write that follows it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..checks.definition import applied, changes_in_force, waits
from ..config import Config
from ..errors import StaleError
from ..memory.plan import FileEdit, Plan, plan_rules
from ..memory.write import reconcile, write_files
from ..model import Decision
from ..proposals.actions import unwritten_reverts
from ..proposals.history import history_of, new_decision, record
from ..store import Store
from .amendments import changes_to


def plan_all(config: Config, store: Store) -> Plan:
    reconcile(store)
    history = history_of(store)
    plan = plan_rules(
        config, store.rules.all(), list(unwritten_reverts(store, history).values()), history.waiting_moves()
    )
    return _with_checks(store, plan)


def _with_checks(store: Store, plan: Plan) -> Plan:
    """The plan, with each approved check put in force."""
    planned = {rule.id: rule for rule in store.rules.all() if waits(rule)} | {rule.id: rule for rule in plan.rules}
    rules = tuple(map(applied, planned.values()))
    checks = (sentence for rule in rules for sentence in changes_in_force(store.rules.get(rule.id), rule))
    return replace(plan, rules=rules, checks=tuple(checks))


def apply_plan(config: Config, store: Store, plan: Plan) -> Decision | None:
    with store.locked():
        fresh = plan_all(config, store)
        require_same(plan.edits, fresh.edits)
        if not set(fresh.checks) <= set(plan.checks):
            raise StaleError("A check changed since the preview, so nothing was written.")
        written = {Path(edit.path).resolve() for edit in fresh.edits}
        waiting = unwritten_reverts(store, history_of(store))
        reverts = tuple(key for key, change in waiting.items() if Path(change.file).resolve() in written)
        changes = changes_to(store, fresh.rules)
        if not (changes or fresh.edits or fresh.moved):
            return None
        return write_decision(
            store, new_decision("apply", changes=changes, reverts=reverts, moved=fresh.moved), fresh.edits
        )


def write_decision(store: Store, decision: Decision, edits: Sequence[FileEdit]) -> Decision:
    """Make the edits and record the decision. After a crash, either both have happened or neither."""
    if not any(edit.changes for edit in edits):
        return record(store, decision)

    def commit(write: str) -> None:
        record(store, decision, write)

    return replace(decision, write=write_files(store, edits, commit))


def require_same(shown: Sequence[FileEdit], fresh: Sequence[FileEdit]) -> None:
    differing = {(edit.path, edit.before, edit.after) for edit in shown}
    differing ^= {(edit.path, edit.before, edit.after) for edit in fresh}
    if differing:
        raise StaleError(f"{min(path for path, _, _ in differing)} changed since the preview, so nothing was written.")
