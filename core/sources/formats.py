"""The log formats. To add one, write a `Reader` and list it here."""

from collections.abc import Iterable

from .claude import ClaudeReader
from .codex import CodexReader
from .gemini import GeminiReader
from .history import ClaudeHistoryReader, CodexHistoryReader
from .reader import Reader
from .records import Record

FORMATS: dict[str, type[Reader]] = {
    reader.format: reader
    for reader in (ClaudeReader, CodexReader, GeminiReader, ClaudeHistoryReader, CodexHistoryReader)
}
AGENTS = tuple(dict.fromkeys(reader.agent for reader in FORMATS.values()))


def recognise(records: Iterable[Record]) -> type[Reader] | None:
    """The format of the first record that shows one."""
    return next((reader for record in records for reader in FORMATS.values() if reader.recognises(record)), None)
