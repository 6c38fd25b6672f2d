"""Logs and critique files become turns. Logs are only ever read, and secrets are redacted on the way in."""

from ..logs.reader import Cursor, Event, Problem, ReadResult
from .databases import is_database, log_of, split_log
from .duplicates import Seen, distinct, layer_of
from .find import Root, default_roots, find_logs, is_excluded, is_log
from .parallel import read_logs
from .read import STDIN, conversation, follow, read_content, read_log
from .selection import SOURCES, Selection

__all__ = [
    "SOURCES",
    "STDIN",
    "Cursor",
    "Event",
    "Problem",
    "ReadResult",
    "Root",
    "Seen",
    "Selection",
    "conversation",
    "default_roots",
    "distinct",
    "find_logs",
    "follow",
    "is_database",
    "is_excluded",
    "is_log",
    "layer_of",
    "log_of",
    "read_content",
    "read_log",
    "read_logs",
    "split_log",
]
