"""What memory already says about a lesson.

A wrong match costs more than a missed one: it turns a good new rule into a rewrite of some unrelated line.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...model import MemoryLine
from .senses import LIGHT_TERMS, Index, Sense, likeness, senses_of

REPEATS = 0.6
"""The likeness from which a saying is taken to repeat a line, or to oppose it."""
VERBATIM = 0.82
"""The likeness from which nothing else is asked of either."""

_MARKUP = re.compile(r"^\[[ xX]\] |\*+|(?<=\])\([^)]*\)|\b(?:IMPORTANT|CRITICAL|NOTE): ")
_LABEL = re.compile(r"^(\*\*?)[^*]{1,40}\1(?::| [—–-])? (?=[A-Z])|^[\w ]{1,25}: (?=[A-Z])")
_SENTENCE_END = re.compile(r"(?<=[.!])\s+(?=[A-Z])")
_MOST_SENTENCES = 3


@dataclass(frozen=True, slots=True)
class Echo:
    line: MemoryLine
    likeness: float
    opposed: bool


class Remembered:
    """The sentences of memory, ready to be searched. Kept between runs, because they seldom change."""

    def __init__(self) -> None:
        self._lines: Sequence[MemoryLine] = ()
        self._index = Index()
        self._line_of: list[int] = []

    def update(self, lines: Sequence[MemoryLine]) -> None:
        if [line.text for line in lines] != [line.text for line in self._lines]:
            sentences = [(at, text) for at, line in enumerate(lines) for text in _sentences(line.text)]
            known = {sense.text: sense for sense in self._index.senses}
            known |= {sense.text: sense for sense in senses_of([text for _, text in sentences if text not in known])}
            self._index = Index([known[text] for _, text in sentences])
            self._line_of = [at for at, _ in sentences]
        self._lines = tuple(lines)

    def echoes(self, senses: Sequence[Sense]) -> list[list[Echo]]:
        """For each sense, the lines of any scope that say the same or the opposite, nearest first."""
        found = []
        for sense, rows in zip(senses, self._index.nearest(senses, 12, 0.4), strict=True):
            written = [self._index.senses[row] for row in rows]
            alike = likeness([sense], written)[0].tolist() if rows else []
            echoes = [
                Echo(self._lines[self._line_of[row]], score, sense.opposes(rule))
                for row, rule, score in zip(rows, written, alike, strict=True)
                if _bears_on(sense, rule, score)
            ]
            found.append(sorted(echoes, key=lambda echo: -echo.likeness))
        return found


def _sentences(line: str) -> list[str]:
    """A line that ends in a colon only introduces others."""
    plain = _MARKUP.sub("", _LABEL.sub("", line[:600])).strip()
    return [] if plain.endswith(":") else _SENTENCE_END.split(plain)[:_MOST_SENTENCES]


def _bears_on(said: Sense, rule: Sense, alike: float) -> bool:
    own, written = said.terms - LIGHT_TERMS, rule.terms - LIGHT_TERMS
    is_rule = rule.manner.form != "none"
    if alike >= VERBATIM:
        return is_rule or len(written) >= 2
    shared = len(own & written)
    if is_rule and said.order and len(own) <= 1 + shared and said.stance.shares_a_choice(rule.stance):
        return alike >= REPEATS / 2  # "indent with spaces" shares few words with "use tabs", and is about the same
    if not is_rule or not (shared or said.theme == rule.theme >= 0):
        return False
    if said.opposes(rule):
        return said.order is not None and shared >= min(2, len(own)) and alike >= REPEATS
    if said.order and shared == len(own) >= 2 and said.stance.unwanted & rule.stance.unwanted:
        return True
    same_theme = said.theme == rule.theme >= 0
    if same_theme and written - own - rule.kinship.theme.vocabulary:
        return False  # "commit messages must be in English" is not repeated by every word on commit messages
    same_theme = same_theme and min(said.kinship.nearness, rule.kinship.nearness) >= 0.65
    covered = shared >= 2 and (shared == len(own) or 2 * shared >= len(written))
    return alike >= REPEATS and (covered or same_theme or bool(said.stance.unwanted & rule.stance.unwanted))


def in_scope(line: MemoryLine, project: str) -> bool:
    """Whether an agent that works in the project has the line before it."""
    return line.scope == "user" or not line.project or project in ("", line.project)
