"""The dialogs that move or retire the selected sections and lines whole."""

from collections.abc import Sequence
from pathlib import Path

from saidonce.core.labels import count
from saidonce.core.memory.targets import candidate_files
from saidonce.core.provenance.tree import Node
from saidonce.core.review.moves import Destination, Mover, describe_saving

from ...dialogs.base import Confirm
from ...dialogs.prompt import Option, Picker, Prompt
from ...shell.app import Shell
from ...widgets.diff import plan_rows, short_path
from ...widgets.rows import BLANK, note


def named(nodes: Sequence[Node]) -> str:
    """`2 sections and 1 line`."""
    lines = sum(node.row is not None for node in nodes)
    parts = ((len(nodes) - lines, "section"), (lines, "line"))
    return " and ".join(count(number, noun) for number, noun in parts if number)


async def ask_destination(shell: Shell, nodes: Sequence[Node]) -> Destination | None:
    options = [
        Option("note", "A note", "read when it comes up"),
        Option("skill", "A skill", "used when it comes up"),
        Option("paths", "A path rule", "loaded for matching files"),
        Option("file", "Another file"),
    ]
    match await shell.ask(Picker(f"Move {named(nodes)} to", options)):
        case "note":
            return Destination()
        case "skill":
            return Destination(kind="skill")
        case "paths":
            globs = await shell.ask(Prompt("For which paths?", verb="see the diff", placeholder="src/api/**"))
            return Destination(scope=f"path:{globs}") if globs else None
        case "file":
            file = await _ask_file(shell, nodes)
            return Destination(file=file) if file else None
    return None


async def approve(shell: Shell, nodes: Sequence[Node], to: Destination) -> bool:
    """Show what moving these would do, and approve it if the reviewer agrees."""
    mover, places = Mover(shell.review), shell.config.places
    lines = {Path(node.file): [each.line for each in nodes if each.file == node.file] for node in nodes}
    with shell.busy("Working out the diff"):
        moves = await shell.work(mover.draft, lines, to)
        plan = await shell.work(mover.preview, moves)
    rows = [note(describe_saving(moves, plan), "strong")] if plan.edits else []
    rows += [note(f"{move.title} → {short_path(move.to, places)}", "quiet") for move in moves if move.to]
    verb = "Retire" if to.kind == "retire" else "Move"
    if not await shell.ask(Confirm(f"{verb} {named(nodes)}?", [*rows, BLANK, *plan_rows(plan, places)], verb.lower())):
        return False
    await shell.work(mover.approve, moves)
    return True


async def _ask_file(shell: Shell, nodes: Sequence[Node]) -> str | None:
    places, project = shell.config.places, shell.project or next(iter(shell.nearby), "")
    targets = await shell.work(candidate_files, shell.config, project)
    sources = {node.file for node in nodes}
    options = [Option(each.file, short_path(each.file, places)) for each in targets if each.file not in sources]

    def typed(name: str) -> Option[str]:
        return Option(str(Path(nodes[0].file).parent / places.expand(name)), name, "this file")

    return await shell.ask(Picker("To which file?", options, typed=typed, placeholder="Choose one, or type a path"))
