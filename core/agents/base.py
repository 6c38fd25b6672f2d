"""The record in which a coding agent's module says all that saidonce knows of that agent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..config import Config, Places
from ..logs.database import Database
from ..logs.reader import Reader
from .connection import Connection
from .instructions import Instructions


@dataclass(frozen=True, kw_only=True)
class Agent:
    name: str
    """As it is stored in turns and rules, and typed after `--source` and `--agent`."""
    title: str
    """As it is written in a sentence."""
    aliases: tuple[str, ...] = ()
    """Other names that `--source` accepts."""
    home: Callable[[Places], Path]
    """The folder of its settings."""
    log_roots: Callable[[Places], Sequence[Path]] = lambda places: ()
    """The folders and files in which it keeps logs. They need not exist."""
    log_patterns: tuple[str, ...] = ()
    """Globs for the logs in those folders, if the folders hold too much else to be searched and watched whole."""
    is_side_file: Callable[[str], bool] = lambda path: False
    """Whether a path, written with `/`, is something that it keeps beside its logs. A folder's path ends with `/`."""
    is_text_log: Callable[[str], bool] = lambda path: False
    """Whether such a path is a log although it has no suffix of JSON."""
    is_excluded: Callable[[Config, Path], bool] = lambda config, log: False
    """Whether a log that names no project may, by its path, be that of an excluded one."""
    readers: tuple[type[Reader], ...] = ()
    """One for each format of its logs."""
    databases: tuple[type[Database], ...] = ()
    """One for each kind of SQLite file in which it keeps sessions."""
    instructions: Instructions = field(default_factory=Instructions)
    """Its memory files, their caps, and what keeps them from loading."""
    connection: Connection | None = None
    """How `saidonce connect` adds our hook, MCP server and command. None for an agent that it cannot connect."""
