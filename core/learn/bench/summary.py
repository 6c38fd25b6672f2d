"""The benchmark's report: mean scores and costs by arm, and the learning curve."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Literal, TypeVar

from ..requests import PURPOSES, SCORING, Cost, total
from .arms import Attempt
from .design import Arm, Design, Phase, Protocol

K = TypeVar("K", bound=Hashable)
Unit = Literal["dollars", "tokens"]


@dataclass(frozen=True, slots=True)
class Scores:
    """Of scores from 0 to 1. Missing ones are counted, and left out of the rest."""

    mean: float | None
    deviation: float | None
    """The sample standard deviation over tasks; None for fewer than two."""
    scored: int
    missing: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    protocol: Protocol
    phase: Phase
    arm: Arm
    scores: Scores
    costs: dict[str, float]
    """The mean for one task by purpose, in the report's unit."""
    cost: float
    """What the method costs for one task: all but `scoring`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class CurvePoint:
    protocol: Protocol
    arm: Arm
    phase: Phase
    position: int
    scores: Scores


@dataclass(frozen=True, slots=True)
class Reported:
    """Figures that the paper gives. They come from its own tasks and models, and were not measured here."""

    source: str
    memory: Scores
    without_memory: Scores


PAPER = Reported(
    "Gallego, arXiv 2601.05960, twelve mixed tasks, as reported", Scores(0.78, 0.10, 12), Scores(0.52, 0.25, 12)
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    data: str
    seed: int
    model: str
    from_memory: bool
    folder: str
    planned: int
    """How many attempts a whole run has."""
    failure: str
    unit: Unit
    spent: Cost
    """By the attempts that ended, in this run and those that it resumes."""
    rows: tuple[Row, ...]
    curve: tuple[CurvePoint, ...]
    paper: Reported
    attempts: tuple[Attempt, ...]


def summarise(design: Design, attempts: Sequence[Attempt], planned: int, folder: Path, failure: str) -> Report:
    spent = total(cost for each in attempts for cost in each.costs.values())
    unit: Unit = "tokens" if spent.dollars is None else "dollars"
    rows = _grouped(attempts, lambda each: (each.protocol, each.phase, each.arm))
    points = _grouped(attempts, lambda each: (each.protocol, each.arm, each.phase, each.position))
    return Report(
        data=design.data,
        seed=design.seed,
        model=design.model,
        from_memory=bool(design.notes),
        folder=str(folder),
        planned=planned,
        failure=failure,
        unit=unit,
        spent=spent,
        rows=tuple(_row(group, unit) for group in rows.values()),
        curve=tuple(
            CurvePoint(protocol=protocol, arm=arm, phase=phase, position=position, scores=_scores(group))
            for (protocol, arm, phase, position), group in points.items()
        ),
        paper=PAPER,
        attempts=tuple(attempts),
    )


def _grouped(attempts: Iterable[Attempt], key: Callable[[Attempt], K]) -> dict[K, list[Attempt]]:
    groups = defaultdict(list)
    for each in attempts:
        groups[key(each)].append(each)
    return groups


def _scores(group: Sequence[Attempt]) -> Scores:
    scores = [each.score for each in group if each.score is not None]
    spread = stdev(scores) if len(scores) > 1 else None
    return Scores(fmean(scores) if scores else None, spread, len(scores), len(group) - len(scores))


def _row(group: Sequence[Attempt], unit: Unit) -> Row:
    sums = {purpose: total(each.costs.get(purpose, Cost()) for each in group) for purpose in PURPOSES}
    costs = {name: (c.tokens if unit == "tokens" else c.dollars or 0) / len(group) for name, c in sums.items()}
    return Row(
        protocol=group[0].protocol,
        phase=group[0].phase,
        arm=group[0].arm,
        scores=_scores(group),
        costs=costs,
        cost=sum(amount for purpose, amount in costs.items() if purpose != SCORING),
    )
