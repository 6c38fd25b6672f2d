"""Themes: lessons that many developers teach, each with the ways in which it is said.

They let "you reinvented the helper" meet "keep it DRY", and they lend a section and a wording. The files in `themes/`
are model-written, from general knowledge. A lesson needs no theme in order to be found.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from ...meaning.matching import embed_content
from ...meaning.vectors import Vectors, unit

_TRIED = 4
"""How many of a clause's nearest themes have their keywords looked for."""


@dataclass(frozen=True)
class Theme:
    number: int
    name: str
    section: str
    rule: str
    habit: str
    cue: str
    said: tuple[str, ...]

    @cached_property
    def keywords(self) -> re.Pattern[str]:
        return re.compile(self.cue)


@dataclass(frozen=True, slots=True)
class Kinship:
    """The theme that a clause comes nearest to."""

    theme: Theme
    nearness: float
    named: bool
    """The clause holds the theme's keywords."""


@cache
def themes() -> tuple[Theme, ...]:
    sources = sorted(files(__package__).joinpath("themes").iterdir(), key=lambda source: source.name)
    tables = [tomllib.loads(source.read_text("utf-8")) for source in sources if source.name.endswith(".toml")]
    return tuple(
        Theme(number, name, **fields | {"said": tuple(fields["said"].splitlines())})
        for number, (name, fields) in enumerate(entry for table in tables for entry in table.items())
    )


@cache
def _examples() -> tuple[Vectors, Vectors, list[int]]:
    """Every example's vector, each theme's mean, and where each theme's examples start."""
    vectors = embed_content([text for theme in themes() for text in (theme.rule, *theme.said)])
    starts = np.cumsum([0, *(1 + len(theme.said) for theme in themes())])[:-1].tolist()
    return vectors, unit(np.add.reduceat(vectors, starts)), starts


def kinships(texts: Sequence[str], vectors: Vectors) -> list[Kinship]:
    examples, means, starts = _examples()
    nearness = (np.maximum.reduceat(vectors @ examples.T, starts, axis=1) + vectors @ means.T) / 2
    nearest = np.argsort(-nearness, axis=1)[:, :_TRIED].tolist()
    found = []
    for text, row, order in zip(texts, nearness, nearest, strict=True):
        plain = text.lower().replace("’", "'")
        named = next((at for at in order if themes()[at].keywords.search(plain)), None)
        at = order[0] if named is None else named
        found.append(Kinship(themes()[at], float(row[at]), named is not None))
    return found
