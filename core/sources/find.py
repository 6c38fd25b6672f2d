"""Finds the files that may be logs, in the agents' folders or in those that the user names."""

import fnmatch
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from ..agents.registry import AGENTS
from ..config import Config
from ..errors import InputError

_SUFFIXES = (".jsonl", ".json", ".ndjson", ".zst", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".db", ".vscdb")
_SIDE_FILE_TESTS = tuple(agent.is_side_file for agent in AGENTS.values())


@dataclass(frozen=True, slots=True)
class Root:
    """A folder or a file in which logs are looked for. It need not exist."""

    agent: str
    """Empty for a folder from the config, which may hold the logs of any agent."""
    path: Path

    @property
    def patterns(self) -> tuple[str, ...]:
        """Globs for the logs in it. With none, all of the folder is searched."""
        return AGENTS[self.agent].log_patterns if self.agent in AGENTS else ()

    def logs(self, *, missing_ok: bool = True) -> list[Path]:
        if not (self.patterns and os.path.isdir(self.path)):  # noqa: PTH112  Path may raise
            return find_logs([self.path], missing_ok=missing_ok)
        matches = self.matches()
        found = (file for pattern in self.patterns for file in matches[pattern])
        return [Path(file) for file in found if _is_log_name(file) and os.path.isfile(file)]  # noqa: PTH113

    def matches(self) -> dict[str, list[str]]:
        """The paths that match each of the patterns, and each leading part of one."""
        found = {"": [str(self.path)]}
        for pattern in self.patterns:
            for part in accumulate(pattern.split("/"), "{}/{}".format):
                above, _, name = part.rpartition("/")
                if part not in found:
                    found[part] = [
                        f"{folder}{os.sep}{each}" for folder in found[above] for each in _names(folder, name)
                    ]
        return found


def _names(folder: str, pattern: str) -> list[str]:
    if "*" not in pattern:
        return [pattern] if os.access(f"{folder}{os.sep}{pattern}", os.F_OK) else []
    try:
        return sorted(fnmatch.filter(os.listdir(folder), pattern))  # noqa: PTH208
    except OSError:
        return []


def default_roots(config: Config) -> list[Root]:
    """Where each agent keeps its logs, and the folders from the config."""
    roots = [Root(agent.name, path) for agent in AGENTS.values() for path in agent.log_roots(config.places)]
    roots += [Root("", config.places.expand(folder)) for folder in config.folders]
    return list(dict.fromkeys(roots))


def is_log(path: Path | str) -> bool:
    """Whether a file in a folder of logs is worth opening, by its name alone."""
    return _is_log_name(str(path)) and not any(_is_side_file(f"{folder}/") for folder in Path(path).parents[:3])


def is_excluded(config: Config, log: Path) -> bool:
    """Whether a log whose turns will name no project is to be left unread, as it may be an excluded project's."""
    return bool(config.exclude) and any(agent.is_excluded(config, log) for agent in AGENTS.values())


def _is_log_name(path: str) -> bool:
    name = path.rpartition(os.sep)[2]
    fits = name.lower().endswith(_SUFFIXES) or any(
        agent.is_text_log(path.replace(os.sep, "/")) for agent in AGENTS.values()
    )
    return fits and not name.startswith((".", "~$")) and not _is_side_file(path)


def _is_side_file(path: str) -> bool:
    path = path.replace(os.sep, "/")
    return path.endswith(("/node_modules/", "/.git/")) or any(test(path) for test in _SIDE_FILE_TESTS)


def find_logs(paths: Iterable[Path], *, missing_ok: bool = False) -> list[Path]:
    """The files that are named, and the logs in the folders that are named, each once and with its full path.

    With `missing_ok`, a pipe is passed over too: nobody is known to write to it, so reading could wait for ever.
    """
    found: dict[str, Path] = {}  # by name, which is far quicker to hash
    for path in paths:
        try:
            mode = stat.S_IFIFO if str(path) == "-" else path.stat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            if not missing_ok:
                raise InputError(f"There is no file or folder at {path}. Check the path.") from None
            continue
        except OSError:
            found[str(path)] = path  # reading it will say what is wrong
            continue
        if stat.S_ISDIR(mode):
            found |= {str(log): log for log in _walk(str(path.resolve()))}
        elif stat.S_ISREG(mode):
            real = path.resolve()
            found[str(real)] = real
        elif not missing_ok:
            found[str(path)] = path
    return list(found.values())


def _walk(root: str) -> Iterator[Path]:
    """A folder's logs, then those of its folders, by name. Links are followed, and each folder is entered once."""
    waiting, visited = [root], set()
    while waiting:
        folder = waiting.pop()
        if folder in visited:
            continue
        visited.add(folder)
        try:
            logs, folders = _entries(folder)
        except FileNotFoundError:
            continue
        except OSError:
            logs, folders = ["."], []  # reading it will say what is wrong
        yield from map(Path(folder).joinpath, logs)
        waiting += reversed(folders)


def _entries(folder: str) -> tuple[list[str], list[str]]:
    with os.scandir(folder) as listing:
        entries = {entry.name: entry for entry in listing}
    logs, folders = [], []
    for name, entry in sorted(entries.items()):
        with suppress(OSError):  # a loop of links
            if entry.is_dir() and not _is_side_file(f"{entry.path}/"):
                folders.append(os.path.realpath(entry.path) if entry.is_symlink() else entry.path)
            elif entry.is_file() and _is_log_name(entry.path) and not (name.endswith(".zst") and name[:-4] in entries):
                logs.append(name)
    return logs, folders
