"""Themes: lessons that many developers teach, each with the ways in which it is said.

They let "you reinvented the helper" meet "keep it DRY", and they lend a section and a wording. The files in `themes/`
are model-written, from general knowledge. A lesson needs no theme in order to be found.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files

import numpy as np

from ...text.polarity import stance
from ...text.safeguards import weakens_safeguard
from ...text.vectors import Vectors, embed_content, unit
from ...text.words import terms

NAMING_NEARNESS = 0.3
"""Keywords count only in a clause that is also this near, since a word such as "generic" has other uses."""
_MANNER = ("Code style", "Writing", "Communication", "Investigation", "Architecture", "Dependencies")
_TRIED = 4
"""How many of a clause's nearest themes have their keywords looked for."""


@dataclass(frozen=True, eq=False)
class Theme:
    number: int
    name: str
    section: str
    narrow: str
    rule: str
    habit: str
    cue: str
    said: tuple[str, ...]
    unless: str = ""
    """A pattern for sayings that hold its keywords and mean something else."""

    def is_named_in(self, text: str) -> bool:
        return self.keywords.search(text) is not None and not (self.unless and re.search(self.unless, text))

    @cached_property
    def keywords(self) -> re.Pattern[str]:
        return re.compile(self.cue)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(terms(" ".join((self.narrow, self.rule, *self.said))))

    @cached_property
    def sides(self) -> Counter[str]:
        """For each term, how much more often the theme asks for it than rules it out."""
        sides: Counter[str] = Counter()
        for text in (self.rule, self.rule, self.narrow, *self.said):
            sides.update(stance(text).wanted)
            sides.subtract(stance(text).unwanted)
        return sides


@dataclass(frozen=True, slots=True)
class Kinship:
    """The theme that a clause comes nearest to."""

    theme: Theme
    nearness: float
    named: bool
    """The clause holds the theme's keywords."""

    @property
    def is_about_manner(self) -> bool:
        """Tests, commits and docs are also named in plain tasks. Matters of manner seldom are."""
        return self.named and self.theme.section in _MANNER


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
        named = next((at for at in order if row[at] >= NAMING_NEARNESS and themes()[at].is_named_in(plain)), None)
        at = order[0] if named is None else named
        found.append(Kinship(themes()[at], float(row[at]), named is not None))
    return found


@lru_cache(maxsize=20_000)
def defies(theme: Theme, order: str) -> bool:
    """Someone who wants more comments names the same theme as someone who wants fewer."""
    said = stance(order)
    keywords = theme.keywords.search(order.lower())
    telling = frozenset(terms(keywords[0])) if keywords else frozenset()
    agreement = sum(max(-2, min(2, theme.sides[term])) for term in said.wanted & telling)
    agreement -= sum(max(-2, min(2, theme.sides[term])) for term in said.unwanted & telling)
    return agreement < 0 or (not agreement and said.opposes(stance(theme.rule))) or bool(weakens_safeguard(order))
