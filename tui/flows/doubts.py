"""Asking the reviewer about a rule whose line is not certainly in its file."""

from typing import TYPE_CHECKING

from ..dialogs.base import Confirm
from ..shell.app import Shell
from ..widgets.rows import BLANK, Row, ink, note

if TYPE_CHECKING:
    from saidonce.core.memory.plan import Doubt


async def settle(shell: Shell, doubt: "Doubt") -> bool:
    """Ask about one doubt, and record the answer. False if the reviewer leaves it open."""
    file, line = shell.config.places.shorten(doubt.placement.file), doubt.line
    rows = [Row(ink(f"The rule, as it was in {file}:", "quiet")), note(doubt.placement.text, "", "-"), BLANK]
    if line:
        rows += [Row(ink(f"It is not there now. Line {line.line} says:", "quiet")), note(line.text, "warning", "?")]
        question = Confirm("Is this line the rule?", rows, "yes, it was edited", otherwise="no, another line")
    else:
        cure = f"If it was renamed, cancel and run `saidonce locate {doubt.rule} FILE:LINE`."
        rows.append(note(f"The project's folder is not there. {cure}", "warning", "?"))
        question = Confirm("Is this project gone for good?", rows, "yes, it is gone")
    if (answer := await shell.ask(question)) is None:
        return False
    amendment = await shell.work(shell.review.locating, doubt.rule, line if answer else None)
    await shell.work(shell.review.commit, amendment)
    await shell.changed()
    return True


async def locate(shell: Shell, rule: str) -> None:
    """Ask about the first of a rule's doubts."""
    doubts = await shell.work(shell.review.doubts, rule)
    if not doubts:
        shell.tell("There is nothing to ask: its line is there, or no line is like it.", "quiet")
    elif await settle(shell, doubts[0]):
        shell.tell(f"Noted. {shell.keymap.press(undo='undo')}")
