"""The files of a plan in memory: what each holds now, and what it is to hold."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ..agents.registry import AGENTS
from ..config import Config
from ..errors import WriteError
from ..markdown.text import decode
from ..markdown_files import exists, identity, read_bytes, real_file, resolved
from ..model import Placement, Rule, Target
from .agents import AGENT_FOLDERS
from .formats import WHOLE_FILE


@dataclass(frozen=True, slots=True)
class FileEdit:
    """One file before and after. None stands for no file."""

    path: str
    before: bytes | None
    after: bytes | None
    section: str = ""
    """The heading under which the first change falls."""
    notes: tuple[str, ...] = ()
    """What the reviewer should know: whether it will load, what was left alone."""

    @property
    def changes(self) -> bool:
        """False for an edit that only carries notes."""
        return self.before != self.after


@dataclass(frozen=True, slots=True)
class Moving:
    """An item on its way from one file to another, as it is written now."""

    file: Path
    text: str
    """What its placement says."""
    markdown: str
    nested: tuple[str, ...]
    """All that is under it."""


@dataclass(frozen=True, slots=True)
class PendingEdit:
    """One rule's edit in one file: bring it to `target`, or take it out for None. `old` are its present lines."""

    rule: Rule
    target: Target | None
    old: tuple[Placement, ...]
    moving: Moving | None = None


class RulesRefusedError(WriteError):
    """Some rules cannot go into a file, while others can. It holds the reason for each rule's id."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(*reasons.values())
        self.reasons = reasons


@dataclass
class FileDraft:
    """One file while a plan is made."""

    path: Path
    before: bytes | None
    after: bytes | None
    section: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return decode(self.after).text

    def encoded(self, text: str) -> bytes:
        return decode(self.before).encode(text)


class Workspace:
    """All names of one file share one draft. The message of a `WriteError` from here follows the file's name."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.drafts: dict[Path, FileDraft] = {}
        self._real: dict[tuple[str, bool], Path] = {}
        self._first_names: dict[object, Path] = {}

    def real(self, file: str, *, pointers: bool = True) -> Path:
        if (file, pointers) not in self._real:
            path = real_file(self.config.places, Path(file)) if pointers else resolved(file)
            self._real[file, pointers] = self._first_names.setdefault(identity(path), path)
        return self._real[file, pointers]

    def file_of(self, place: Target | Placement) -> Path:
        return self.real(place.file, pointers=place.form not in WHOLE_FILE)

    def draft(self, path: Path) -> FileDraft:
        if path not in self.drafts:
            content = read_bytes(path)
            self.drafts[path] = FileDraft(path, content, content)
        return self.drafts[path]

    def check_place(self, path: Path) -> None:
        """Folders that agents own are made as needed. Any other is the user's, and if it is gone it stays gone."""
        places = self.config.places
        if not path.name.isprintable() or path.name != path.name.strip():
            raise WriteError("is no sound name for a file. If a link leads there, mend the link.")
        if any(path.is_relative_to(resolved(agent.home(places))) for agent in AGENTS.values()):
            return
        folder = next((each.parent for each in path.parents if each.name in AGENT_FOLDERS), path.parent)
        if not exists(folder):
            raise WriteError(
                f"cannot be written, because the folder {places.shorten(folder)} does not exist. "
                "Bring it back, or give the rule another scope or file."
            )


def check_writable(path: Path) -> None:
    """Mode bits count even for root, to whom the system would allow the write: the user meant them."""
    if exists(path) and not _writable(path):
        raise WriteError("is read-only. Make it writable and try again.")
    folder = next(folder for folder in path.parents if exists(folder))
    if not folder.is_dir():
        raise WriteError(f"cannot be made, because {folder.name} is not a folder. Choose another file.")
    if not _writable(folder):
        raise WriteError(f"cannot be written, because the folder {folder.name} is read-only. Make it writable.")


def _writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
