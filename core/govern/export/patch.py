"""What `apply` would write, as a patch for `git apply`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...memory.diff import unified
from ...memory.escaping import one_line
from ...memory.links import resolved
from ...memory.plan import plan_rules
from ...model import Rule
from ...review import Review


@dataclass(frozen=True, slots=True)
class Patch:
    content: bytes
    rules: int
    notes: tuple[str, ...]


def make_patch(review: Review, drafts: Sequence[Rule], root: Path) -> Patch:
    """The unwritten changes to files under `root`, named from there."""
    root = resolved(root)
    plan = plan_rules(review.config, [*review.rules(), *drafts])
    inside = [edit for edit in plan.edits if Path(edit.path).is_relative_to(root)]
    changed = {Path(edit.path) for edit in inside}
    past = {rule.id: rule.placements for rule in review.rules()}
    carried = [
        rule
        for rule in plan.rules
        if any(resolved(each.file) in changed for each in (*rule.placements, *past.get(rule.id, ())))
    ]
    shorten = review.config.places.shorten
    notes = [blocked.reason for blocked in plan.blocked]
    notes += [
        f"{shorten(edit.path)} lies outside {shorten(root)}, so the patch leaves it out."
        for edit in plan.edits
        if Path(edit.path) not in changed
    ]
    # git passes over whatever stands before the first file's header.
    parts = [f"Draft, not reviewed: {one_line(rule.text)}\n" for rule in carried if rule.id not in past]
    parts += [unified(edit, Path(edit.path).relative_to(root).as_posix()) for edit in inside]
    return Patch("".join(parts).encode("utf-8", "surrogateescape"), len(carried), tuple(notes))
