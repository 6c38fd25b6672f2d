"""The commands `apply`, `undo` and `redo`."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

import typer

from saidonce.core.errors import StaleError
from saidonce.core.labels import count

from .output import Yes, confirm, opened, print_edits, print_plan, say, warn

if TYPE_CHECKING:
    from saidonce.core.memory.plan import Plan
    from saidonce.core.review import Reversal, Review

commands = typer.Typer()

_TRIES = 5
"""Fresh diffs to offer for a file that keeps changing."""


@commands.command()
def apply(yes: Yes = False) -> None:
    """Show one diff of all that is approved, and write exactly that."""
    with opened() as review:
        _until_fresh(review, yes, lambda: _apply(review, yes))


@commands.command()
def undo(yes: Yes = False) -> None:
    """Take back the last action. One `apply` is one action."""
    with opened() as review:
        _until_fresh(review, yes, lambda: _reverse(review, review.plan_undo(), "undo", yes))


@commands.command()
def redo(yes: Yes = False) -> None:
    """Do again what `undo` took back."""
    with opened() as review:
        _until_fresh(review, yes, lambda: _reverse(review, review.plan_redo(), "redo", yes))


def _until_fresh(review: "Review", yes: bool, step: Callable[[], None]) -> None:
    for attempt in range(1, _TRIES + 1):
        try:
            # With nobody to wait for, a second try may keep other writers out from its diff to its write.
            with review.locked() if yes and attempt > 1 else nullcontext():
                step()
            return
        except StaleError as error:
            if attempt == _TRIES:
                raise
            warn(f"{error} Here is a fresh diff.\n")


def _apply(review: "Review", yes: bool) -> None:
    from saidonce.core.memory.locate import lines_left

    plan = review.plan() if yes or not sys.stdin.isatty() else _settled(review)
    print_plan(plan, review.config.places)
    files, checks = count(len(plan.edits), "file"), count(len(plan.checks), "check")
    for sentence in plan.checks:
        say(" ".join(sentence.split()), colour="cyan")
    question = f"Write {files}?" if plan.edits else f"Change {checks}?"
    if (plan.edits or plan.checks) and not confirm(question, yes):
        say("Nothing was written.")
        return
    review.apply(plan)
    if plan.edits:
        say(f"Wrote {files}. `saidonce undo` takes that back.")
    elif plan.checks:
        say(f"Changed {checks}. `saidonce undo` takes that back.")
    elif plan.blocked:
        say("Nothing could be written. What was left out stays approved.")
    else:
        say("Nothing to write.")
    retired = [rule for rule in plan.rules if rule.status == "retired" and not rule.placements]
    for name, lines in lines_left(retired, review.memory() if retired else ()).items():
        where = ", ".join(f"{review.config.places.shorten(line.file)}:{line.line}" for line in lines)
        warn(f"The words of rule {name} are still in {where}. `saidonce retire {name}` takes them out too.")


def _settled(review: "Review") -> "Plan":
    """The plan, once the reviewer has been asked about each line that may be a rule's."""
    asked = set()
    while doubt := next((each for each in review.plan().doubts if each.line and each not in asked), None):
        asked.add(doubt)
        say(f"{review.config.places.shorten(doubt.placement.file)} {doubt.reason}")
        is_ours = confirm("Is that line the rule, edited by hand?", yes=False)
        review.commit(review.locating(doubt.rule, doubt.line if is_ours else None))
    return review.plan()


def _reverse(review: "Review", reversal: "Reversal | None", verb: str, yes: bool) -> None:
    if reversal is None:
        say(f"Nothing to {verb}.")
        return
    print_edits(reversal.edits, review.config.places)
    if confirm(f"{verb.capitalize()} {reversal.summary}?", yes):
        review.reverse(reversal)
        say(f"{verb.capitalize()}ne: {reversal.summary}")
    else:
        say("Nothing was changed.")
