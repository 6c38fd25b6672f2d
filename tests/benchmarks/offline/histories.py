"""Labelled histories: one JSONL file a person, one turn a line, in the order in which they were said.

A line has `id`, `session`, `assistant` (the words just before), `text` and `lessons`. Each lesson has a `group`, which
turns that teach the same thing share, and a `span`, the clause that teaches it, or null.
"""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from saidonce.core import clock
from saidonce.core.model import Turn
from saidonce.core.text.words import words


@dataclass(frozen=True)
class History:
    person: str
    turns: list[Turn]
    lessons: dict[str, list[dict]]

    def teaches(self, turn, clause):
        """Whether a clause of a turn covers a labelled span."""
        return any(not lesson["span"] or _covers(clause, lesson["span"]) for lesson in self.lessons[turn])

    def lesson_of(self, turns, claimed=frozenset()):
        """The lesson that at least two of the turns, and at least half of them, teach, or None."""
        votes = Counter(
            group for turn in turns for group in sorted({each["group"] for each in self.lessons[turn]} - claimed)
        )
        group, count = (votes.most_common(1) or [(None, 0)])[0]
        return group if count >= 2 and 2 * count >= len(turns) else None


def read_histories(folder):
    return [_read(path) for path in sorted(Path(folder).glob("*.jsonl"))]


def _read(path):
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    start, numbers, turns = datetime(2026, 1, 1, tzinfo=UTC), Counter(), []
    for at, row in enumerate(rows):
        numbers[row["session"]] += 1
        where = {"session": row["session"], "number": numbers[row["session"]], "project": "/code/project"}
        time = clock.stamp(start + timedelta(minutes=30 * at))
        turns.append(Turn(id=row["id"], text=row["text"], before=row["assistant"], time=time, **where))
    return History(path.stem, turns, {row["id"]: row["lessons"] for row in rows})


def _covers(clause, span):
    said, labelled = set(words(clause)), set(words(span))
    shared = len(said & labelled)
    return shared >= min(3, len(labelled)) and shared >= 0.6 * min(len(said), len(labelled))
