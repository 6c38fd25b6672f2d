"""Asking the reviewer about a rule whose line is not certainly in its file."""

from typing import TYPE_CHECKING

from ..dialogs.base import Confirm
from ..dialogs.prompt import Option, Picker
from ..shell.app import Shell
from ..widgets.rows import BLANK, Row, ink, note

if TYPE_CHECKING:
    from saidonce.core.memory.plan import Doubt
    from saidonce.core.model import MemoryLine


async def settle(shell: Shell, doubt: "Doubt") -> bool:
    """Ask about one doubt, and record the answer. False if the reviewer leaves it open."""
    file, line = shell.config.places.shorten(doubt.placement.file), doubt.line
    rows = [Row(ink(f"The rule, as it was in {file}:", "quiet")), note(doubt.placement.text, "", "-"), BLANK]
    if line:
        rows += [Row(ink(f"It is not there now. Line {line.line} says:", "quiet")), note(line.text, "warning", "?")]
        question = Confirm("Is this line the rule?", rows, "yes, it was edited", otherwise="no, it is not")
    else:
        cure = f"If it was renamed, cancel and run `saidonce locate {doubt.rule} FILE:LINE`."
        rows.append(note(f"The project's folder is not there. {cure}", "warning", "?"))
        question = Confirm("Is this project gone for good?", rows, "yes, it is gone")
    if (answer := await shell.ask(question)) is None:
        return False
    await _record(shell, doubt.rule, line if answer else None)
    return True


async def find_line(shell: Shell, rule: str) -> bool:
    """If a rule's line is missing, ask where it is: first of similar lines, then of all. False if the user cancels."""
    while doubts := await shell.work(shell.review.doubts, rule):
        if not await settle(shell, doubts[0]):
            return False
    if not (lines := await shell.work(shell.review.possible_lines, rule)):
        return True
    options = [Option(0, "None of these: it was deleted")]
    options += [Option(number, line.text, f"line {line.line}") for number, line in enumerate(lines, 1)]
    if (chosen := await shell.ask(Picker("Its words are gone from the file. Which line is it now?", options))) is None:
        return False
    if chosen:
        await _record(shell, rule, lines[chosen - 1])
    return True


async def locate(shell: Shell, rule: str) -> None:
    review = shell.review
    if not await shell.work(lambda: review.doubts(rule) or review.possible_lines(rule)):
        shell.tell("There is nothing to ask: its line is there, or no other line can be it.", "quiet")
        return
    before = await shell.work(review.rules)
    if await find_line(shell, rule) and await shell.work(review.rules) != before:
        shell.tell(f"Noted. {shell.keymap.press(undo='undo')}")


async def _record(shell: Shell, rule: str, line: "MemoryLine | None") -> None:
    await shell.work(shell.review.commit, await shell.work(shell.review.locating, rule, line))
    await shell.changed()
