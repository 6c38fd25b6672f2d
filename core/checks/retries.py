"""Finding the commands that failed and then worked after one small change."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from ..calls import ToolCall
from .judging import stored_words
from .paths import locate
from .results import Retry, identity_of

if TYPE_CHECKING:
    from .shell import Command

_WITHIN = 3
"""Later calls among which the retry is looked for."""
_MOST_CHANGED = 2
"""Words that may go, and words that may come."""
_LONGEST = 60
"""Words in a command that is compared."""
_LOOKING = frozenset({
    "ls", "cat", "head", "tail", "grep", "rg", "find", "which", "type", "echo", "pwd", "file", "stat", "wc", "man",
    "cd", "sed", "sleep", "true", "test", "[", "--help", "-h", "help", "--version", "--dry-run",
})  # fmt: skip
"""An agent that turns to one of these is looking into the failure, not mending it."""


def find_retries(agent: str, calls: Sequence[ToolCall]) -> Iterator[Retry]:
    """`calls` are one session's, in order. After an edit, a success may be due to that, so the search ends there."""
    for place, failed in enumerate(calls):
        if failed.kind != "run" or failed.outcome != "failed":
            continue
        for later in calls[place + 1 : place + 1 + _WITHIN]:
            if later.kind != "run" or (later.outcome == "ok" and later.command == failed.command):
                break
            if later.outcome == "ok" and (change := _change(failed.command, later.command)):
                old, new, before, after = map(stored_words, change)
                yield Retry(
                    id=identity_of(failed),
                    agent=agent,
                    project=locate(failed.folder).project,
                    session=failed.session,
                    time=failed.time,
                    failed=before,
                    error=_error_line(failed.output),
                    mended=after,
                    old=old,
                    new=new,
                )
                break


def _change(failed: str, mended: str) -> tuple[str, str, str, str] | None:
    """The words around the one change, before and after it, and then the two commands in full."""
    from .shell import parse

    before, after = ([each for each in parse(text).commands if not each.outer] for text in (failed, mended))
    if max(len(before), len(after)) > 12:
        return None
    gone = [each for each in before if each.written not in [other.written for other in after]]
    come = [each for each in after if each.written not in [other.written for other in before]]
    for old in gone:
        for new in come:
            if words := _word_change(old, new):
                return *words, old.source, new.source
    if before and not gone and come[:1] == after[:1] and come and _is_step(come[0], before[0]):
        name = _leading(before[0].written)  # the same, with a step before it such as `cd web`
        return name, f"{' '.join(come[0].written)} && {name}", failed, mended
    return None


def _is_step(first: "Command", then: "Command") -> bool:
    return first.arguments.program not in _LOOKING - {"cd"} and then.arguments.program not in _LOOKING


def _word_change(old: "Command", new: "Command") -> tuple[str, str] | None:
    before, after = old.written, new.written
    if max(len(before), len(after)) > _LONGEST:
        return None
    if old.words == new.words and len(before) == len(after):
        quoted = "".join(a for a, b in zip(before, after, strict=True) if a != b and a[:1] not in "'\"")
        sign = next((each for each in "[*?" if each in quoted), "")
        return (f"unquoted {sign}", f"quoted {sign}") if sign else None
    changes = [
        each for each in SequenceMatcher(None, before, after, autojunk=False).get_opcodes() if each[0] != "equal"
    ]
    if len(changes) != 1:
        return None
    _, start, end, new_start, new_end = changes[0]
    removed, added = before[start:end], after[new_start:new_end]
    if max(len(removed), len(added)) > _MOST_CHANGED or len(removed) == len(before) or _LOOKING.intersection(added):
        return None
    if start == 0:
        # A wrapper that comes or goes is told with the program that it wraps.
        shared = before[end : end + 1] if not removed or not added else []
        return " ".join([*removed, *shared]), " ".join([*added, *shared])
    is_flag = all(word.startswith("-") for word in removed[:1] + added[:1])
    gone, come = " ".join(removed), " ".join(added)
    is_variant = bool(gone and come) and (come.startswith(gone) or SequenceMatcher(None, gone, come).ratio() >= 0.6)
    if not is_flag and not is_variant:
        return None  # another subcommand or another file is another job, such as `git status` after `git push`
    if old.arguments.program in _LOOKING and not (is_flag and re.fullmatch(r"\D*", gone + come)):
        return None  # it only looked somewhere else
    lead = _leading(before[:start], 3 if not is_flag else 2)
    return " ".join([lead, *removed]), " ".join([lead, *added])


def _leading(words: Sequence[str], most: int = 2) -> str:
    """The program and its subcommands."""
    lead = list(words[:1])
    for word in words[1:most]:
        if not re.fullmatch(r"[a-z][\w:-]*", word):
            break
        lead.append(word)
    return " ".join(lead)


def _error_line(output: str) -> str:
    lines = [line for line in stored_words(output).splitlines() if line.strip() and not line.startswith("Exit code")]
    return lines[0].strip()[:160] if lines else ""
