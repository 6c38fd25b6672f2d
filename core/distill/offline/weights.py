"""The fitted numbers: two logistic models. `tests/benchmarks/offline/fit.py` makes `weights.json`."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from ...meaning.vectors import Vectors

Features = dict[str, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Weights:
    clause: Mapping[str, float]
    """Whether a clause teaches something, from how it is said."""
    direction: Vectors
    """The same, from its embedding."""
    group: Mapping[str, float]
    """Whether a group of clauses is one real lesson."""


@cache
def shipped_weights() -> Weights:
    stored = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return Weights(clause=stored["clause"], direction=np.array(stored["direction"], np.float32), group=stored["group"])


def weigh(features: Features, weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in features.items())


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -30)))


def log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.001), 0.999)
    return math.log(bounded / (1 - bounded))
