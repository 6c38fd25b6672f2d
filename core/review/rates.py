"""How often this reviewer accepts, always with the counts."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..model import Decision, Verdict

PRIOR = 4
"""Imagined verdicts, half of them accepts, that keep the first few real ones from swinging the ranking."""


@dataclass(frozen=True, slots=True)
class Rate:
    accepted: int = 0
    decided: int = 0

    @property
    def share(self) -> float | None:
        return self.accepted / self.decided if self.decided else None

    @property
    def smoothed(self) -> float:
        return (self.accepted + PRIOR / 2) / (self.decided + PRIOR)


def overall(verdicts: Iterable[tuple[Decision, Verdict]]) -> Rate:
    return rates_by(verdicts, lambda decision, verdict: "").get("", Rate())


def rates_by(verdicts: Iterable[tuple[Decision, Verdict]], key: Callable[[Decision, Verdict], str]) -> dict[str, Rate]:
    accepted: Counter[str] = Counter()
    decided: Counter[str] = Counter()
    for decision, verdict in verdicts:
        name = key(decision, verdict)
        decided[name] += 1
        accepted[name] += decision.verb == "accept"
    return {name: Rate(accepted[name], total) for name, total in decided.items()}
