"""Tokens, and what they cost."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

CHARACTERS_PER_TOKEN = 3
"""Four is the usual figure for English, and current models count about 30% more tokens than that."""
CACHE_WRITE = 1.25


@dataclass(frozen=True, slots=True)
class Usage:
    """The tokens of one request. `input` leaves out those written to the cache or read from it."""

    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @classmethod
    def from_anthropic(cls, counts: Mapping[str, Any]) -> "Usage":
        names = ("input", "output", "cache_creation_input", "cache_read_input")
        return cls(*(max(0, int(counts.get(f"{name}_tokens") or 0)) for name in names))

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_read

    @property
    def total(self) -> int:
        return self.prompt + self.output


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    long_prompt: tuple[int, float] | None = None
    """A prompt size, and the factor on the whole request above it."""

    def cost(self, usage: Usage) -> float:
        fresh = usage.input + usage.cache_write * CACHE_WRITE
        cost = fresh * self.input + usage.cache_read * self.cache_read + usage.output * self.output
        factor = self.long_prompt[1] if self.long_prompt and usage.prompt > self.long_prompt[0] else 1
        return cost * factor / 1e6


PRICES = {
    "claude-haiku-5-5": Price(0.10, 0.50, 0.01, long_prompt=(100_000, 5)),
    "claude-haiku-4-5": Price(1, 5, 0.10),
    "claude-sonnet-5-6": Price(2, 10, 0.10),
    "claude-sonnet-5-5": Price(2, 10, 0.10),
    "claude-sonnet-5": Price(2, 10, 0.20),
    "claude-sonnet-4-6": Price(3, 15, 0.30),
    "claude-opus-5-6": Price(4, 20, 0.20),
    "claude-opus-5-5": Price(4, 20, 0.20),
    **{f"claude-opus-{version}": Price(5, 25, 0.50) for version in ("5", "4-8", "4-7", "4-6", "4-5")},
    "claude-fable-5-2": Price(8, 40, 0.20),
    "claude-fable-5-1": Price(10, 50, 0.25),
    "claude-fable-5": Price(10, 50, 1),
}


def price_of(model: str) -> Price | None:
    """The list price of a model, or of a dated snapshot of it."""
    return PRICES.get(re.sub(r"-\d{8}$", "", model))


def assumed_price(model: str) -> Price:
    """What a cap in dollars counts where there is no price, so that such a cap is never silently void."""
    model = model.removeprefix("claude:")  # as the preset of that name records it
    if model.startswith("claude-") and not price_of(model):
        return max(PRICES.values(), key=lambda price: (price.output, price.cache_read))
    return price_of(model) or PRICES["claude-sonnet-5-6"]


def count_tokens(text: str) -> int:
    """An estimate that errs high. Each character outside ASCII counts as a token."""
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / CHARACTERS_PER_TOKEN) + len(text) - plain
