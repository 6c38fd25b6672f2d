"""Telling when two critiques, or two proposals, are the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import chain

from .. import clock
from ..distill.protocol import one_a_turn
from ..model import Critique, Proposal, Turn

RESEND_WITHIN = timedelta(hours=1)

_WORD = re.compile(r"\w+")


def plain(text: str) -> str:
    """Text without the differences of case and spacing that sending it again may bring."""
    return " ".join(text.casefold().split())


def is_resend(one: Turn | Critique, other: Turn | Critique, reach: int = 1) -> bool:
    """Whether `one` follows `other` by `reach` turns, and soon, as a message does that is sent a second time."""
    if one.origin != "human" or not one.session or one.number - other.number != reach:
        return False
    return bool(one.time and other.time) and abs(clock.parse(one.time) - clock.parse(other.time)) <= RESEND_WITHIN


def pool(*groups: Iterable[Critique]) -> tuple[Critique, ...]:
    """One critique a turn, oldest first. For one turn, the earlier group's critique stands."""
    kept = []
    last_said: dict[tuple[str, str], Critique] = {}
    for critique in one_a_turn(chain(*groups)):
        # A turn that was edited and sent again is stored, for what it adds. What it repeats counts once.
        key = critique.session, plain(critique.quote)
        if key not in last_said or not is_resend(critique, last_said[key]):
            kept.append(critique)
        last_said[key] = critique
    return tuple(kept)


def same_clause(one: str, other: str) -> bool:
    """Whether two quotes from one turn point at the same words. A turn may hold two lessons."""
    first, second = (set(_WORD.findall(quote.casefold())) for quote in (one, other))
    return one == other or 2 * len(first & second) > min(len(first), len(second))


class EvidenceIndex:
    """Proposals by the turns that they quote."""

    def __init__(self, proposals: Iterable[Proposal]) -> None:
        self._quotes: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._sizes: dict[str, int] = {}
        for proposal in proposals:
            self.add(proposal)

    def add(self, proposal: Proposal) -> None:
        self._sizes[proposal.id] = proposal.occurrences
        for critique in proposal.evidence:
            self._quotes[critique.turn][proposal.id] = critique.quote

    def overlapping(self, proposal: Proposal) -> list[str]:
        """The ids of those that share most of their quotes with this proposal, or it with them; closest first."""
        shared = Counter(
            other
            for critique in proposal.evidence
            for other, quote in self._quotes.get(critique.turn, {}).items()
            if same_clause(quote, critique.quote)
        )
        return [
            other for other, both in shared.most_common() if 2 * both > min(self._sizes[other], proposal.occurrences)
        ]
