"""A row, whatever its file's format; the fields that are wanted of it; and what can be wrong with it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...text.redact import redact

_REMARK = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


class Unusable(Exception):
    """A file, a row or a value cannot be used. The message is the end of a sentence, with the cause and the cure."""


@dataclass(frozen=True, slots=True)
class Row:
    where: str
    """As a person would look for it: `row 4`, `line 7`."""
    cells: dict[str, str]
    """By field. Empty ones are left out."""


@dataclass(frozen=True, slots=True)
class Fault:
    where: str
    """Empty for the file as a whole."""
    message: str
    """The end of a sentence about that place, and the cure."""
    skipped: bool = False
    """A row was lost to it."""

    def sentence(self, file: str) -> str:
        if self.skipped:
            return f"{file}: {self.where} {self.message} It was skipped."
        return f"{file}: {self.where} {self.message}" if self.where else f"{file} {self.message}"


class Fields:
    """The fields of one kind of file. `names` gives each one's names, best first, in lower-case letters alone."""

    def __init__(self, names: Mapping[str, Sequence[str]], needed: Sequence[str]) -> None:
        self.needed = needed
        """The columns that a table must have, once each."""
        self.main = needed[0]
        """The field by which a header is told from a title, and an object from a wrapper."""
        self._ranks = {name: (field, rank) for field, each in names.items() for rank, name in enumerate(each)}

    def among(self, names: Iterable[str]) -> dict[str, int]:
        """The place of each field among column names or keys. Of two names for one field the better wins."""
        bare = (_bare(name[:80]) for name in names)
        known = [(*self._ranks[name], place) for place, name in enumerate(bare) if name in self._ranks]
        return {field: place for field, _, place in sorted(known, reverse=True)}


def remark_in(name: str) -> str:
    """What a column's name says in brackets: `1-5` for `Score (1-5)`."""
    found = _REMARK.search(name)
    return found[1].strip() if found else ""


def quoted(value: str) -> str:
    """A value as a message may show it: short, on one line, and with no secret."""
    line = " ".join(redact(value[:2000]).split())
    return f'"{line[:40]}…"' if len(line) > 40 else f'"{line}"'


def listed(names: Iterable[str]) -> str:
    return ", ".join([quoted(name) for name in names if name.strip()][:8])


@lru_cache(maxsize=1024)
def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", _REMARK.sub("", name)).casefold()
