"""What a run would send and cost, for the user to see before agreeing. Nothing here sends anything."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...config import Config
from ...llm import Role, Usage, count_tokens, overhead_of
from ...llm.prices import price_of
from ...model import Turn
from ..protocol import rounds
from . import extract, group, word
from .prompting import instructions

# The reading prompts are measured. What comes back, and so the size of the later prompts, has to be assumed.
NOTES_PER_TURN = 0.5
GROUPS_PER_TURN = 0.07
NOTE_WRITTEN = 50
NOTE_TO_GROUP = 14
NOTE_TO_WORD = 32
GROUP_WRITTEN = 25
RULE_WRITTEN = 130
THINKING = {"read": 3000, "group": 1500, "word": 800}
"""Tokens for a full batch."""


@dataclass(frozen=True, slots=True)
class Estimate:
    turns: int
    requests: int
    tokens: int
    cost: float | None
    """In US dollars, for reading, grouping and wording; None where the route has no price."""
    reading_cost: float | None
    """The part of `cost` that is for reading."""


def estimate(turns: Sequence[Turn], config: Config) -> Estimate:
    """For the route that `config` names, or for the Anthropic API if it names none."""
    batches = _batches(turns, config)
    total = sum(map(len, batches))
    read = [
        _request("read", len(batch) / extract.BATCH_TURNS, count_tokens(extract.prompt_for(batch)),
                 len(batch) * NOTES_PER_TURN * NOTE_WRITTEN)
        for batch in batches
    ]  # fmt: skip
    write = []
    for part in rounds([turn for batch in batches for turn in batch]):
        notes, groups = len(part) * NOTES_PER_TURN, len(part) * GROUPS_PER_TURN
        write += _requests("group", notes / group.BATCH_NOTES, notes * NOTE_TO_GROUP, groups * GROUP_WRITTEN)
        write += _requests("word", groups / word.BATCH_DRAFTS, notes * NOTE_TO_WORD, groups * RULE_WRITTEN)
    reading_cost, writing_cost = _cost(read, "reader", config), _cost(write, "writer", config)
    cost = None if reading_cost is None or writing_cost is None else reading_cost + writing_cost
    requests = len(read) + len(write)
    tokens = sum(usage.total for usage in read + write) + requests * overhead_of(config)
    return Estimate(total, requests, tokens, cost, reading_cost)


def what_is_sent(turns: Sequence[Turn], config: Config) -> str:
    """The reading requests word for word, after a note on what the later ones hold."""
    batches = _batches(turns, config)
    parts = [instructions("sent"), "--- The instructions that start each request ---", instructions("read")]
    for number, batch in enumerate(batches, 1):
        parts += [f"--- Request {number} of {len(batches)} ---", extract.prompt_for(batch)]
    return "\n\n".join(parts) + "\n"


def _batches(turns: Sequence[Turn], config: Config) -> list[Sequence[Turn]]:
    sent = [turn for turn in turns if config.may_send(turn.project)]
    return [batch for part in rounds(sent) for batch in extract.batches_of(part)]


def _request(stage: str, fullness: float, sent: float, written: float) -> Usage:
    thinking = THINKING[stage] * max(0.25, fullness)
    return Usage(math.ceil(sent), math.ceil(written + thinking), cache_write=count_tokens(instructions(stage)))


def _requests(stage: str, batches: float, sent: float, written: float) -> list[Usage]:
    number = math.ceil(batches)
    return [_request(stage, batches / number, sent / number, written / number) for _ in range(number)]


def _cost(requests: Sequence[Usage], role: Role, config: Config) -> float | None:
    price = price_of(config.model.reader if role == "reader" else config.model.writer)
    return sum(map(price.cost, requests)) if price and config.distiller != "command" else None
