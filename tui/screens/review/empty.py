"""What Review says when it has no proposal to show: what was looked for, where, and what to do next."""

from collections.abc import Iterator

from saidonce.core.names import count

from ...widgets.rows import BLANK, Row, labelled, note
from ..shell import Shell
from ..status import searched_rows
from .cursor import QueueCursor


def empty_rows(shell: Shell, cursor: QueueCursor) -> Iterator[Row]:
    status = shell.status
    if cursor.entries:
        yield from (
            note(f"None of {count(len(cursor.entries), 'proposal')} matches “{cursor.query}”.", "heading"),
            BLANK,
        )
        yield _step(shell, "cancel", "Clear the filter")
    elif status.failure:
        yield from (note("The store cannot be opened.", "heading"), BLANK, note(status.failure, "bad", "✗"))
    elif not status.opened:
        yield note("Opening the store…", "quiet")
    elif status.scanning:
        yield from (note("Looking through your agents' logs…", "heading"), BLANK)
        yield note("Proposals appear here as soon as they are found. Logs are only ever read.", "quiet")
    else:
        yield note(
            "All reviewed." if status.acceptance and status.acceptance.decided else "Nothing to review yet.", "heading"
        )
        yield BLANK
        yield from _steps(shell)
        yield BLANK
        yield from searched_rows(status.report, shell.config.places)


def _steps(shell: Shell) -> Iterator[Row]:
    status = shell.status
    if status.unwritten:
        yield _step(shell, "write", f"Write {count(status.unwritten, 'approved change')} to your memory files")
    if status.report and status.report.older:
        yield _step(shell, "widen", "Older logs exist: read them too")
    if not shell.why_not("use_model"):
        yield _step(shell, "use_model", "Let a model read your turns, for lessons that are missed offline")
    yield _step(shell, "show_live", "Follow running sessions, and make any turn a proposal")
    yield _step(shell, "show_memory", "See what memory says now, or add a rule")


def _step(shell: Shell, action: str, text: str) -> Row:
    key = shell.keymap.key(action)
    return labelled(key, text, max(len(key) + 2, 4), "key")
