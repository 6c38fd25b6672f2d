"""The commands that keep memory small: `tree`, `move-section` and `slim`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from saidonce.core.errors import InputError
from saidonce.core.labels import count

from .options import working_project
from .output import Json, Yes, confirm, opened, print_json, say, warn

if TYPE_CHECKING:
    from collections.abc import Sequence

    from saidonce.core.model import Move
    from saidonce.core.review import Review

commands = typer.Typer()


@commands.command()
def tree(as_json: Json = False) -> None:
    """Show the size of this project's memory files and sections, and what each agent loads at its start."""
    from saidonce.core.provenance.tree import MemoryTree, starts_in

    with opened() as review:
        memory = MemoryTree.of(review, [working_project()], working_project())
        start = starts_in(review.config, str(Path.cwd()))
        nodes = [node for node in memory.nodes() if node.file and not node.row]
    if as_json:
        keys = ("file", "line", "title", "depth", "lines", "tokens")
        print_json({"start": start, "parts": [{key: getattr(node, key) for key in keys} for node in nodes]})
        return
    for each in start:
        say(f"{each.title} starts with {each.size}: {', '.join(map(review.config.places.shorten, each.files))}")
    for node in nodes:
        if node.line:
            say(f"{node.line:>5} {'  ' * node.depth}{node.title}: {node.size}")
        else:
            say(f"\n{node.title}: {node.size}", bold=True, colour="yellow" if node.over_budget else None)
    if not nodes:
        say("There is no memory file here yet.")


@commands.command("move-section")
def move_section(
    places: Annotated[list[str], typer.Argument(metavar="FILE:LINE...", help="The line of each section's heading.")],
    kind: Annotated[Literal["note", "skill"] | None, typer.Option(help="To a new note (the default) or skill.")] = None,
    scope: Annotated[str, typer.Option(help="To the file for `user`, `project` or `path:GLOB`.")] = "",
    file: Annotated[str, typer.Option(help="To the end of this file.")] = "",
    retire: Annotated[bool, typer.Option("--retire", help="Remove it instead.")] = False,
    items: Annotated[bool, typer.Option("--items", help="A line may also be an item or a paragraph.")] = False,
    as_json: Json = False,
) -> None:
    """Approve moving sections whole, with their sub-items, tables and code. `apply` writes it."""
    from saidonce.core.provenance.trace import file_and_line
    from saidonce.core.review.moves import Destination, Mover

    if sum(map(bool, (kind, scope or file, retire))) > 1:
        raise InputError("Give one place to move to: --kind, --scope, --file or --retire.")
    with opened() as review:
        lines: dict[Path, list[int]] = {}
        for name in places:
            if not (found := file_and_line(review.config.places, name)):
                raise InputError(f"`{name}` names no line. Give a file and a heading's line, such as CLAUDE.md:12.")
            lines.setdefault(found[0], []).append(found[1])
        to = Destination(kind="retire" if retire else kind or "note", scope=scope, file=file)
        mover = Mover(review)
        moves = mover.draft(lines, to, items=items)
        saving = _described(review, moves, quiet=as_json)
        mover.approve(moves)
    if as_json:
        print_json(moves)
    else:
        say(f"{saving}\nApproved. `saidonce apply` writes it.")


@commands.command()
def slim(
    file: Annotated[Path, typer.Argument(help="A memory file that is over its budget, such as CLAUDE.md.")],
    yes: Yes = False,
) -> None:
    """Suggest the sections to move to notes, so that a file fits its budget, and approve them if you agree."""
    from saidonce.core.review.moves import Destination, Mover

    with opened() as review:
        mover, path = Mover(review), review.config.places.expand(str(file)).absolute()
        moves = mover.draft({path: mover.suggest(path)}, Destination())
        say(_described(review, moves))
        if confirm(f"Approve {count(len(moves), 'move')}?", yes):
            mover.approve(moves)
            say("Approved. `saidonce apply` writes it.")
        else:
            say("Nothing was approved. `saidonce move-section` moves the sections that you choose.")


def _described(review: "Review", moves: "Sequence[Move]", *, quiet: bool = False) -> str:
    """Print where each part would go, and give the sentence on what that saves."""
    from saidonce.core.review.moves import Mover, describe_saving

    plan = Mover(review).preview(moves)
    if plan.blocked:
        raise InputError(plan.blocked[0].reason)
    for move in () if quiet else moves:
        say(f"{move.line:>5} {move.title} → {review.config.places.shorten(move.to) if move.to else 'retired'}")
    for note in (note for edit in plan.edits for note in edit.notes):
        warn(note)
    return describe_saving(moves, plan)
