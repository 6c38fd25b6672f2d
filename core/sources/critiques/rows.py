"""A row of a critique file, whatever its format, and the names that its fields go by."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from ..redact import redact

# Each field's names, best first, as `_bare` spells them. `date` is apart because it may stand beside a time of day.
NAMES = {
    "critique": ("critique", "critiquetext"),
    "task": ("task", "prompt"),
    "response": ("response", "output", "answer"),
    "score": ("score", "rating"),
    "scale": ("scale", "maxscore", "outof"),
    "evaluator": ("evaluator", "reviewer", "judge"),
    "time": ("time", "timestamp", "datetime", "createdat"),
    "date": ("date",),
    "project": ("project", "repository", "repo"),
}
_FIELDS = {name: (field, rank) for field, names in NAMES.items() for rank, name in enumerate(names)}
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
    message: str


def fields_among(names: Iterable[str]) -> dict[str, int]:
    """The place of each field among column names or keys. Of two names for one field the better wins."""
    known = [(*_FIELDS[bare], place) for place, name in enumerate(names) if (bare := _bare(name[:80])) in _FIELDS]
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
