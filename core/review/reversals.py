"""Undo and redo. Decisions form a stack, so each can put back exactly the rules that it found."""

from dataclasses import dataclass
from typing import Literal

from ..memory.plan import FileEdit
from ..memory.writes import plan_reversal
from ..model import Decision, RuleChange
from ..store import Store
from .history import describe, history_of, new_decision


@dataclass(frozen=True, slots=True)
class Reversal:
    """An undo or a redo, ready to be shown and then carried out."""

    verb: Literal["undo", "redo"]
    decision: Decision
    edits: tuple[FileEdit, ...]

    @property
    def summary(self) -> str:
        return describe(self.decision)


def next_reversal(store: Store, verb: Literal["undo", "redo"]) -> Reversal | None:
    history = history_of(store)
    stack = history.standing if verb == "undo" else history.undone
    if not stack:
        return None
    write = history.writes[stack[-1].id]
    return Reversal(verb, stack[-1], tuple(plan_reversal(store, write)) if write else ())


def decision_for(reversal: Reversal) -> Decision:
    changes = reversal.decision.changes
    if reversal.verb == "undo":
        changes = tuple(RuleChange(before=change.after, after=change.before) for change in reversed(changes))
    return new_decision(reversal.verb, changes=changes, concerns=reversal.decision.id)
