"""The commands `why` and `stats`, which report where rules came from and how they fare."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..text import visible
from .options import working_checkout
from .output import Json, opened, print_json, say

if TYPE_CHECKING:
    pass

commands = typer.Typer()


@commands.command()
def why(
    name: Annotated[str, typer.Argument(metavar="ID|FILE:LINE", help="A rule's id, or a line of a memory file.")],
    as_json: Json = False,
) -> None:
    """Show where a rule came from, and whether it works."""
    from saidonce.core.provenance import trace as provenance
    from saidonce.core.provenance.trace import story

    with opened() as review:
        found = provenance.why(review, name, [working_checkout()])
        doubts = [] if as_json else review.doubts(found.id)
    if as_json:
        print_json(found)
        return
    for number, chapter in enumerate(story(found, review.config.places)):
        say(f"\n{chapter.title}" if number else chapter.title, bold=True)
        for line in chapter.lines:
            say("  " + line.replace("\n", " "))
    for doubt in doubts:
        file = review.config.places.shorten(doubt.placement.file)
        say(f"\n{file} {doubt.reason} {doubt.advice(review.config.places)}", colour="yellow")


@commands.command()
def stats(as_json: Json = False) -> None:
    """Show acceptance rates, the funnel, relapses and spending."""
    from saidonce.core.stats import gather

    with opened() as review:
        found = gather(review)
    if as_json:
        print_json(found)
        return
    say(f"Accepted {found.acceptance.label}; {found.pending:,} pending", bold=True)
    tables = {
        title: {name: share.label for name, share in shares.items() if share.total}
        for title, shares in found.tables().items()
    }
    judged = [point for point in found.over_time if point.acceptance.total]
    tables[f"Accepted, by {found.step}"] = {point.start: point.acceptance.label for point in judged[-12:]}
    tables["Funnel"] = {stage: f"{total:,}" for stage, total in found.funnel.items()}
    tables["Relapses"] = {"turns": f"{found.relapses.turns:,}", "applied rules": found.relapses.rules.label}
    tables["Most relapsed"] = {each.id: f"x{each.relapses} {each.text}" for each in found.relapses.worst}
    tables["Checks"] = {each.id: f"{each.text} ({each.label})" for each in found.checks}
    tables["Spending"] = {model: spent.label for model, spent in found.spending_by_model.items()}
    tables["Spending"]["in all"] = found.spending.label
    for title, rows in tables.items():
        if rows:
            say(f"\n{title}", bold=True)
        for name, value in rows.items():
            say(f"  {visible(name, one_line=True):<18} {visible(value, one_line=True)}")
