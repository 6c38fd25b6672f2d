"""Undo and redo. Decisions form a stack, so each can put back exactly the rules that it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..config import Config
from ..errors import WriteError
from ..markdown.outline import parse
from ..markdown.text import decode
from ..memory.locate import locate, similar_item
from ..memory.plan import FileEdit, plan_rules
from ..memory.targets import target_of
from ..memory.write import WRITES, plan_reversal
from ..model import Decision, Placement, Rule, RuleChange
from ..proposals.history import describe, history_of, new_decision
from ..store import Store

_FROM_RULES = "The store has no copy of this file to go back to, so this is worked out from the rules."


@dataclass(frozen=True, slots=True)
class Reversal:
    """An undo or a redo, ready to be shown and then carried out."""

    verb: Literal["undo", "redo"]
    decision: Decision
    edits: tuple[FileEdit, ...]

    @property
    def summary(self) -> str:
        return describe(self.decision)

    @property
    def proposal(self) -> str:
        """The id of the proposal to look at afterwards, if there is one."""
        verdicts, curation = self.decision.verdicts, self.decision.curation
        if verdicts:
            return verdicts[0].proposal if self.verb == "undo" else ""
        return curation.proposal if curation else ""


def next_reversal(config: Config, store: Store, verb: Literal["undo", "redo"]) -> Reversal | None:
    history = history_of(store)
    stack = history.active if verb == "undo" else history.undone
    if not stack:
        return None
    decision = stack[-1]
    write = history.writes[decision.id]
    if not decision.write:
        return Reversal(verb, decision, ())
    if write in store.table(WRITES):
        return Reversal(verb, decision, plan_reversal(config.places, store, write))
    return Reversal(verb, decision, _edits_from_rules(config, store, _changes(verb, decision)))


def decision_for(reversal: Reversal) -> Decision:
    changes = tuple(_with_lines_left(each, reversal.edits) for each in _changes(reversal.verb, reversal.decision))
    return new_decision(reversal.verb, changes=changes, concerns=reversal.decision.id)


def _changes(verb: str, decision: Decision) -> tuple[RuleChange, ...]:
    if verb == "redo":
        return decision.changes
    return tuple(RuleChange(before=change.after, after=change.before) for change in reversed(decision.changes))


def _with_lines_left(change: RuleChange, edits: Sequence[FileEdit]) -> RuleChange:
    """A line that was reworded by hand outlasts the undo. It stays the rule's, so `apply` adds no second one."""
    if not change.before or not change.after:
        return change
    held = {each.file for each in change.after.placements}
    left = (each for each in change.before.placements if each.file not in held and _is_left(each, edits))
    return replace(change, after=replace(change.after, placements=(*change.after.placements, *left)))


def _is_left(placement: Placement, edits: Sequence[FileEdit]) -> bool:
    content = next((edit.after for edit in edits if edit.path == placement.file and edit.notes), None)
    try:
        outline = parse(decode(content).text)
    except WriteError:
        return False
    return not any(locate(outline, [placement])) and similar_item(outline, placement) is not None


def _edits_from_rules(config: Config, store: Store, changes: Sequence[RuleChange]) -> tuple[FileEdit, ...]:
    """Plan each rule's way back to its old lines, where there is no write to reverse.

    Its record has aged out or was lost to damage, or the undo before this redo found nothing to take back.
    """
    wanted = {change.after.id: change.after for change in changes if change.after}
    moves = [move for rule in store.rules.many(wanted) for move in _moves(rule, wanted[rule.id])]
    staying = [rule for rule in store.rules.all() if rule.status == "applied" and rule.id not in wanted]
    plan = plan_rules(config, [*staying, *moves])
    if plan.blocked:
        raise WriteError(plan.blocked[0].reason)
    return tuple(replace(edit, notes=(_FROM_RULES,)) for edit in plan.edits)


def _moves(now: Rule, wanted: Rule) -> Iterator[Rule]:
    """A stand-in rule for each file in which the two differ, since each file may hold words of its own."""
    for file in dict.fromkeys(each.file for each in (*now.placements, *wanted.placements)):
        held, old = (tuple(each for each in rule.placements if each.file == file) for rule in (now, wanted))
        if held != old:
            move = replace(now, id=f"{now.id} {file}", placements=held, status="approved")
            if not old:
                yield replace(move, targets=())
            else:  # in a list, the placement's text names the paths already
                scope = "project" if old[0].form == "list" else now.scope
                yield replace(move, text=old[0].text, scope=scope, targets=(target_of(old[0]),))
