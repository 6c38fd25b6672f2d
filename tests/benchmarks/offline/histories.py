"""Labelled histories: one JSONL file a person, one turn a line, in the order in which they were said.

A line has `id`, `session`, `assistant` (the words just before), `text` and `lessons`. Each lesson has a `group`, which
turns that teach the same thing share, a `span`, the clause that teaches it, or null, and a `kind`: `rule`, which is
the default, or `routine`.
"""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from saidonce.core import clock
from saidonce.core.model import Turn
from saidonce.core.text.words import words


@dataclass(frozen=True, eq=False)
class History:
    person: str
    turns: list[Turn]
    lessons: dict[str, list[dict]]
    routines: dict[str, list[dict]]

    def teaches(self, turn, clause):
        """Whether a clause of a turn covers a labelled span."""
        return any(not lesson["span"] or _covers(clause, lesson["span"]) for lesson in self.lessons[turn])


def group_of(labels, turns, claimed=frozenset()):
    """The labelled group that at least two of the turns, and at least half of them, belong to, or None."""
    votes = Counter(group for turn in turns for group in sorted({each["group"] for each in labels[turn]} - claimed))
    group, count = (votes.most_common(1) or [(None, 0)])[0]
    return group if count >= 2 and 2 * count >= len(turns) else None


def recurring(labels):
    """How many groups have two turns or more."""
    sizes = Counter(group for found in labels.values() for group in {each["group"] for each in found})
    return sum(size > 1 for size in sizes.values())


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
    lessons, routines = (
        {row["id"]: [each for each in row["lessons"] if each.get("kind", "rule") == kind] for row in rows}
        for kind in ("rule", "routine")
    )
    return History(path.stem, turns, lessons, routines)


def _covers(clause, span):
    said, labelled = set(words(clause)), set(words(span))
    shared = len(said & labelled)
    return shared >= min(3, len(labelled)) and shared >= 0.6 * min(len(said), len(labelled))
