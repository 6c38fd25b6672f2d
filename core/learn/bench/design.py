"""Which tasks are set, in which order. The same seed always draws the same."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from ...errors import InputError
from ...ids import digest, slugify
from ...labels import count
from .tasks import Task, category_key

Arm = Literal["none", "rewrite", "memory"]
Protocol = Literal["related", "mixed"]
Phase = Literal["feedback", "off"]

ARMS: dict[Arm, str] = {"none": "no feedback", "rewrite": "critique, rewrite", "memory": "memory"}
PROTOCOLS: dict[Protocol, tuple[int, int]] = {"related": (3, 2), "mixed": (12, 5)}
"""The tasks of a chain: with feedback, as in the paper, and then with feedback off."""


@dataclass(frozen=True, slots=True)
class Chain:
    """Tasks in a row. Each arm works through them, and memory lasts for one chain."""

    name: str
    protocol: Protocol
    tasks: tuple[Task, ...]
    with_feedback: int
    """How many of the first tasks bring feedback."""

    def phase(self, position: int) -> Phase:
        return "feedback" if position <= self.with_feedback else "off"


@dataclass(frozen=True, slots=True, kw_only=True)
class Design:
    """All that decides a run's results. A run is resumed only under an equal design."""

    data: str
    seed: int
    model: str
    route: str = ""
    """What else tells one model from another: the command, or the server."""
    chains: tuple[Chain, ...]
    notes: dict[str, str] = field(default_factory=dict)
    """What the memory arm starts each chain with."""


def draw_chains(
    tasks: Sequence[Task],
    *,
    protocols: Sequence[Protocol] = tuple(PROTOCOLS),
    categories: Sequence[str] = (),
    with_feedback: int | None = None,
    feedback_off: int | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> tuple[Chain, ...]:
    """No task comes twice in a chain. A number that is not given shrinks to what the set can fill."""
    groups = _by_category(tasks, categories)
    chains: list[Chain] = []
    for protocol in protocols:
        pools = {name: [group] for name, group in groups.items()} if protocol == "related" else {"": [*groups.values()]}
        for place, (category, pool) in enumerate(pools.items(), 1):
            what = f"The category {category}" if category else "The set"
            first, second = _lengths(sum(map(len, pool)), protocol, with_feedback, feedback_off, what)
            for repeat in range(1, repeats + 1):
                key = f"{seed} {protocol} {repeat}"
                dealt = _dealt(pool, key)
                drawn = (*_shuffled(dealt[:first], f"{key} order"), *dealt[first : first + second])
                name = f"related-{place}-{slugify(category)}" if category else protocol
                chains.append(Chain(f"{name}-{repeat}" if repeats > 1 else name, protocol, drawn, first))
    return tuple(chains)


def _by_category(tasks: Sequence[Task], wanted: Sequence[str]) -> dict[str, list[Task]]:
    groups = defaultdict(list)
    for task in sorted(tasks, key=lambda task: task.category):
        groups[task.category].append(task)
    chosen = set()
    for name in wanted:
        key = category_key(name)
        fits = [each for each in groups if category_key(each) == key]
        fits = fits or [each for each in groups if category_key(each).startswith(key)]
        if len(fits) != 1:
            raise InputError(f"`{name}` does not name one category. Choose among {', '.join(list(groups)[:20])}.")
        chosen.add(fits[0])
    return {name: group for name, group in groups.items() if name in chosen or not wanted}


def _lengths(available: int, protocol: Protocol, first: int | None, second: int | None, what: str) -> tuple[int, int]:
    usual_first, usual_second = PROTOCOLS[protocol]
    first = max(0, min(usual_first, available - (second or 0))) if first is None else first
    second = max(0, min(usual_second, available - first)) if second is None else second
    if not 0 < first + second <= available:
        raise InputError(
            f"{what} has {count(available, 'task')}, and a {protocol} chain of {first} with feedback and {second} "
            "without was asked for. Change --tasks or --feedback-off."
        )
    return first, second


def _dealt(groups: Sequence[Sequence[Task]], key: str) -> list[Task]:
    """One of each category in turn, so that a short chain is as mixed as it can be."""
    piles = sorted((_shuffled(group, key) for group in groups), key=lambda pile: digest(key, pile[0].category))
    return [task for hand in zip_longest(*piles) for task in hand if task]


def _shuffled(tasks: Sequence[Task], key: str) -> list[Task]:
    """By digest, so the order depends neither on the file's nor on the version of Python."""
    return sorted(tasks, key=lambda task: digest(key, task.category, task.prompt, task.rubric))
