"""The reviewer's answers where a rule's line is in doubt: "it is this one" and "it is gone"."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from .. import clock
from ..errors import InputError
from ..markdown.escaping import comparable
from ..markdown_files import exists, identity
from ..memory.formats import WHOLE_FILE, text_for
from ..memory.locate import Doubt, is_present, mark_of, placement_of, rule_text_at
from ..memory.targets import target_of
from ..model import MemoryLine, Rule, Version
from ..projects import project_of
from .amendments import with_status


def possible_lines(rule: Rule, memory: Iterable[MemoryLine]) -> list[MemoryLine]:
    """The hand-written lines of the files from which the rule has gone: any may be it, in quite other words.

    Those of its section come first, and then those that are spelt most like it.
    """
    from rapidfuzz import fuzz  # slow to import, and a scan does without it

    lost = {identity(Path(each.file)): each for each in rule.placements if not is_present(each)}
    ranks = {
        line: (line.section != old.section, -fuzz.token_set_ratio(comparable(old.text), comparable(line.text)))
        for line in (memory if lost else ())
        if line.file and not line.rule and (old := lost.get(identity(Path(line.file))))
    }
    return sorted(ranks, key=ranks.__getitem__)


def located(rule: Rule, line: MemoryLine) -> Rule:
    """The rule as being at this line. Unless it is being reworded, it takes the line's words."""
    if line.rule not in ("", rule.id):
        raise InputError(f"That line is rule {line.rule}'s. Name another line, or merge the two rules.")
    if rule.project and line.project and not exists(Path(rule.project)):
        rule = _moved_with_project(rule, project_of(line.project))
    lost = [each for each in rule.placements if not is_present(each)]
    old = next((each for each in lost if identity(Path(each.file)) == identity(Path(line.file))), None)
    if not (old := old or next(iter(lost), None)):
        if any(identity(Path(each.file)) == identity(Path(line.file)) for each in rule.placements) or line.rule:
            return rule
        raise InputError(f"Rule {rule.id} has no missing line. To make one rule of the two, use `saidonce merge`.")
    found = placement_of(line)
    new = replace(found, time=old.time)
    if new.file == old.file:
        new = replace(old, text=found.text, lookalikes=found.lookalikes, inline=found.inline)
    placements = tuple(new if each is old else each for each in rule.placements)
    targets = tuple(target_of(new) if each.file == old.file != new.file else each for each in rule.targets)
    text, said = rule_text_at(rule, old, line.text), text_for(rule, target_of(old))
    if rule.status != "retired" and old.text == said and said.endswith(rule.text) and text != rule.text:
        rule = replace(rule, text=text, versions=(*rule.versions, Version(text=text, time=clock.now())))
        placements = tuple(
            replace(new, text=text) if each is new and old.form in WHOLE_FILE else each for each in placements
        )
    rule = replace(rule, placements=placements, targets=targets)
    return rule if rule.status == "retired" else with_status(rule)


def _moved_with_project(rule: Rule, project: str) -> Rule:
    def moved(file: str) -> str:
        return str(project / Path(file).relative_to(rule.project)) if Path(file).is_relative_to(rule.project) else file

    placements = tuple(replace(each, file=moved(each.file)) for each in rule.placements)
    targets = tuple(replace(each, file=moved(each.file)) for each in rule.targets)
    return replace(rule, project=project, placements=placements, targets=targets)


def without_doubts(rule: Rule, doubts: Sequence[Doubt]) -> Rule:
    """The rule once the reviewer has said that these lines are not its own, and these folders gone for good."""
    placements = {each: each for each in rule.placements}
    for doubt in doubts:
        if doubt.line is None:
            placements.pop(doubt.placement, None)
        elif doubt.placement in placements:
            marks = (*doubt.placement.lookalikes, mark_of(comparable(doubt.line.text)))
            placements[doubt.placement] = replace(doubt.placement, lookalikes=marks)
    return replace(rule, placements=tuple(placements.values()))
