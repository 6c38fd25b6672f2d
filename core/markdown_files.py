"""Markdown files on disk: reading one, and finding the real file behind symlinks, pointer files and imports."""

import glob
import os
import re
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from .config import Places
from .errors import WriteError
from .markdown.text import decode, printable

LARGEST = 16 << 20

_MARKDOWN = (".md", ".mdc", ".markdown")
_POINTER_SIZE = 400
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s\\])+)")
_IMPORT_HOPS = 4
NOT_FOR_RULES = ("readme.md", "skill.md", "contributing.md")
_MENTION = re.compile(r"(?:[\w.~/-]*/)?(?:CLAUDE|AGENTS|GEMINI|copilot-instructions)\.md")
_REFERRAL = re.compile(r"\b(?:see|read|refer|follow|moved|lives?|use|look)\b", re.IGNORECASE)
_SEARCH_DEPTH, _SEARCH_FOLDERS = 4, 400
_NOT_OURS = frozenset({"node_modules", "vendor", "venv", "target", "build", "dist", "__pycache__"})


def read_bytes(path: Path) -> bytes | None:
    """The file's content, or None if there is no file. A `WriteError`'s message follows the file's name."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise WriteError("is not a regular file. Choose another file.")
        if status.st_size > LARGEST:
            raise WriteError("is far too large for a memory file. Choose another file.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise WriteError(f"cannot be read: {error.strerror}. Mend that, or choose another file.") from error


def read_text(path: Path) -> str:
    """The text of a file, for looking only: "" if it is missing or unreadable."""
    try:
        return printable(decode(read_bytes(path)).text)
    except WriteError:
        return ""


def why_unreadable(path: Path) -> str:
    """Why a file that exists cannot be read as text, in words that follow its name; "" if it can."""
    try:
        decode(read_bytes(path))
    except WriteError as error:
        return str(error)
    return ""


def resolved(path: Path | str) -> Path:
    """Like `Path.resolve`, but a loop of symlinks is left for the read to report."""
    return Path(os.path.realpath(path))


def exists(path: Path) -> bool:
    """Like `Path.exists`, but False for a name that is too long or a folder that is closed to us."""
    return os.path.exists(path)  # noqa: PTH110


def find_files(folder: Path, pattern: str) -> list[Path]:
    """Like `Path.glob`, but sorted, through symlinked folders, and silent about those that are closed to us."""
    return sorted(folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207


def identity(path: Path) -> object:
    """Equal for all names of one file."""
    try:
        status = path.stat()
    except OSError:
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else path


def real_file(places: Places, path: Path) -> Path:
    """The file that holds the content, behind symlinks and files that only point to another."""
    chain = [resolved(path)]
    while following := _pointee(places, chain[-1]):
        if following in chain:
            return chain[0]
        chain.append(following)
    return chain[-1]


def _pointee(places: Places, path: Path) -> Path | None:
    """The file to which this one only refers the reader, if that is all that it does."""
    with suppress(OSError):
        if path.stat().st_size > _POINTER_SIZE:
            return None
    from .markdown.outline import parse  # slow to import, and reading logs does without it

    outline = parse(read_text(path))
    if len(outline.items) != 1 or outline.items[0].listed or outline.sections[0].start or path.name == "SKILL.md":
        return None
    if sum(block.kind != "html_block" for section in outline.sections for block in section.blocks) != 1:
        return None
    text = outline.items[0].text
    if re.fullmatch(r"@?\S+", text) and text.endswith(_MARKDOWN):  # an import, or a symlink as git checks it out
        names = {text.removeprefix("@")}
    else:
        names = set(_MENTION.findall(text)) if _REFERRAL.search(text) else set()
    files = {resolved(path.parent / places.expand(name)) for name in names} - {path}
    file = files.pop() if len(files) == 1 else None
    return file if file and exists(file) and file.name.lower() not in NOT_FOR_RULES else None


def imported_files(places: Places, path: Path, *, surely: bool = True) -> list[Path]:
    """The Markdown files that this one pulls in with `@path`, at any depth that agents follow.

    Some agents take punctuation, as in "@AGENTS.md:", for part of the name. With `surely`, such an import is left out.
    """
    found = [resolved(path)]
    level = found[:]
    for _ in range(_IMPORT_HOPS):
        names = (
            resolved(file.parent / places.expand(name)) for file in level for name in _imports(read_text(file), surely)
        )
        level = [file for file in dict.fromkeys(names) if file not in found and exists(file)]
        found += level
    return found[1:]


def _imports(text: str, surely: bool) -> list[str]:
    if "@" not in text:
        return []
    from .markdown.outline import parse

    prose = (re.sub(r"(`+).+?\1", "", item.text) for item in parse(text).items if "@" in item.text)
    names = (
        name.replace("\\ ", " ").partition("#")[0].rstrip("" if surely else ".,;:)")
        for line in prose
        for name in _IMPORT.findall(line)
    )
    return [name for name in names if name.endswith(_MARKDOWN)]


def files_below(folder: Path, names: Collection[str]) -> list[Path]:
    """Files of these names in the nearest few hundred subfolders, leaving out other repositories."""
    found: list[Path] = []
    queue = [(str(folder), 0)]
    for visited, (current, depth) in enumerate(queue):
        if visited == _SEARCH_FOLDERS:
            break
        with suppress(OSError), os.scandir(current) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
            if depth and any(entry.name == ".git" for entry in entries):
                continue
            for entry in entries:
                if entry.name in names and depth:
                    found.append(Path(entry.path))
                elif depth < _SEARCH_DEPTH and entry.is_dir(follow_symlinks=False) and _is_source(entry.name):
                    queue.append((entry.path, depth + 1))
    return found


def _is_source(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_OURS
