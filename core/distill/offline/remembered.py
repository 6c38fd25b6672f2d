"""What memory already says about a lesson."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...model import MemoryLine
from .senses import Index, Sense, likeness, senses_of

REPEATS = 0.58
"""The likeness from which a saying is taken to repeat a line, or to oppose it."""

_LONGEST = 400


@dataclass(frozen=True, slots=True)
class Echo:
    line: MemoryLine
    likeness: float
    opposed: bool


class Remembered:
    """The lines of memory, ready to be searched. Kept between runs, because they seldom change."""

    def __init__(self) -> None:
        self._lines: Sequence[MemoryLine] = ()
        self._index = Index()

    def update(self, lines: Sequence[MemoryLine]) -> None:
        texts = [line.text[:_LONGEST] for line in lines]
        if texts != [sense.text for sense in self._index.senses]:
            known = {sense.text: sense for sense in self._index.senses}
            known |= {sense.text: sense for sense in senses_of([text for text in texts if text not in known])}
            self._index = Index([known[text] for text in texts])
        self._lines = lines

    def echoes(self, senses: Sequence[Sense]) -> list[list[Echo]]:
        """For each sense, the lines of any scope that say the same or the opposite, nearest first."""
        found = []
        for sense, rows in zip(senses, self._index.nearest(senses, 12, 0.45), strict=True):
            lines = [self._index.senses[row] for row in rows]
            alike = likeness([sense], lines)[0].tolist() if rows else []
            echoes = [
                Echo(self._lines[row], score, sense.opposes(line))
                for row, line, score in zip(rows, lines, alike, strict=True)
                if score >= REPEATS or (score >= REPEATS / 2 and _contradicts(sense, line))
            ]
            found.append(sorted(echoes, key=lambda echo: -echo.likeness))
        return found


def _contradicts(sense: Sense, line: Sense) -> bool:
    """Rivals share few words: "indent with spaces" is not much like "use tabs for indentation"."""
    return sense.order is not None and len(sense.terms & line.terms) >= len(sense.terms) / 2 and sense.opposes(line)


def in_scope(line: MemoryLine, project: str) -> bool:
    """Whether an agent that works in the project has the line before it."""
    return line.scope == "user" or not line.project or project in ("", line.project)
