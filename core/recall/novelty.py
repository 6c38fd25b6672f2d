"""Keeping from the queue what has been proposed before, or what memory says, in these words or nearly."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..govern.audit.likeness import restatements
from ..govern.importing import against_memory
from ..ingest.relapses import line_of
from ..memory.inventory import read_memory
from ..model import MemoryLine, Proposal
from ..review import Review
from .standing import belonging, standing_in


@dataclass(frozen=True, slots=True)
class Sifted:
    new: list[Proposal]
    """One that contradicts memory names the line, as a conflict."""
    earlier: list[Proposal]
    """The stored proposals that others repeat."""


def sift(review: Review, project: str, proposals: Sequence[Proposal]) -> Sifted:
    adds = [each for each in proposals if each.action == "add"]
    changes = [each for each in proposals if each.action != "add"]
    if adds:
        leaving = {line.id for each in changes for line in each.subjects}
        adds = against_memory(adds, [line for line in _memory(review, project) if line.id not in leaving])
    twins = _twins(review, project, adds)
    twins |= {each.id: each for each in review.store.proposals.many(each.id for each in (*changes, *adds))}
    return Sifted([each for each in (*changes, *adds) if each.id not in twins], list(twins.values()))


def _memory(review: Review, project: str) -> list[MemoryLine]:
    rules = belonging(review.rules(), project)
    memory = read_memory(review.config, [project], rules)
    return [*map(line_of, standing_in(memory, rules)), *(line for line in memory if not line.rule)]


def _twins(review: Review, project: str, proposals: Sequence[Proposal]) -> dict[str, Proposal]:
    """By the id of each that has one, a stored proposal that says the same."""
    if not proposals:
        return {}
    said = {
        text: each
        for each in review.store.proposals.all()
        if each.action in ("add", "replace") and (each.scope == "user" or each.project == project)
        for text in (each.wordings.b, each.wordings[each.suggested])
    }
    texts = list(said)
    found = restatements([each.wordings.b for each in proposals], texts, limit=4)
    return {each.id: said[texts[same[0]]] for each, same in zip(proposals, found, strict=True) if same}
