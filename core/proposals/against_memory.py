"""Keeping waiting proposals in step with memory, which people edit while the queue waits."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from ..audit.likeness import restatements
from ..markdown.outline import parse
from ..markdown.text import read_text
from ..memory.agents import readers_of
from ..memory.inventory import read_memory
from ..memory.locate import locate, placement_of
from ..model import Choice, MemoryLine, Proposal, Wordings
from ..recall.served_rules import belonging, standing_in
from ..review import Review
from ..sharing.importing import against_memory
from .relapses import line_of

_NARROWEST_LAST: tuple[Choice, ...] = ("b", "a")
_SAID_SINCE = " Memory has come to say this, and the suggested wording keeps its line."


def waiting(review: Review) -> list[Proposal]:
    """The unjudged proposals of a rule. The audit looks after its own."""
    judged = review.history().latest()
    return [
        each
        for each in review.store.proposals.all()
        if each.id not in judged and each.origin != "audit" and each.action in ("add", "replace")
    ]


def catch_up(review: Review, proposals: Sequence[Proposal], memory: Sequence[MemoryLine]) -> None:
    """Aim each proposal at the line that now says it, so that accepting it never writes a second copy."""
    lines = {line.id: line for line in reversed(memory)}
    followed = [_following(each, lines) for each in proposals]
    revised = {each.id: each for each in (*followed, *_said_since(review, followed, memory))}
    stored = review.store.proposals
    with review.store.transaction():
        judged = review.history().latest()
        stored.put(
            *(
                revised[each.id]
                for each in proposals
                if revised[each.id] != each and stored.get(each.id) == each and each.id not in judged
            )
        )


def _following(proposal: Proposal, lines: dict[str, MemoryLine]) -> Proposal:
    """With the present words of its line, if that was edited by hand."""
    if len(proposal.subjects) != 1:
        return proposal
    (old,) = proposal.subjects
    new = lines.get(old.id) or _heir(old, lines)
    if new is None and proposal.why.endswith(_SAID_SINCE):
        return replace(proposal, action="add", relation="new", subjects=(), why=proposal.why.removesuffix(_SAID_SINCE))
    if new is None or new.text == old.text:
        return proposal
    wordings = proposal.wordings
    if proposal.relation == "ignored" or proposal.why.endswith(_SAID_SINCE):  # these are made of the line's words
        wordings = Wordings(*(text.replace(old.text.rstrip("."), new.text.rstrip(".")) for text in astuple(wordings)))
    return replace(proposal, subjects=(new,), wordings=wordings)


def _heir(old: MemoryLine, lines: dict[str, MemoryLine]) -> MemoryLine | None:
    """A hand-written line's id comes from its words, so an edited one has another."""
    if old.rule or not old.file:
        return None
    (item,) = locate(parse(read_text(Path(old.file))), [placement_of(old)])
    place = (old.file, item.start + 1) if item else None
    return next((each for each in lines.values() if (each.file, each.line) == place), None)


def _said_since(review: Review, proposals: Sequence[Proposal], memory: Sequence[MemoryLine]) -> Iterator[Proposal]:
    adds = [each for each in proposals if each.action == "add" and each.relation == "new"]
    asked = [(each, choice) for each in adds for choice in _NARROWEST_LAST]
    if not asked or not memory:
        return
    texts = [each.wordings[choice] for each, choice in asked]
    found = restatements(texts, [line.text for line in memory], limit=8)
    for (proposal, choice), indexes in zip(asked, found, strict=True):
        same = [memory[index] for index in indexes if _covers(memory[index], proposal)]
        if same and _readers(review, same) >= set(review.config.agents):
            yield _aimed_at(proposal, choice, same[0])


def _readers(review: Review, lines: Sequence[MemoryLine]) -> set[str]:
    """The agents that read any of these lines, or will once it is written."""
    files = {line.file for line in lines if line.file}
    files |= {target.file for rule in review.store.rules.many(line.rule for line in lines) for target in rule.targets}
    return {agent for file in files for agent in readers_of(review.config.places, Path(file))}


def _covers(line: MemoryLine, proposal: Proposal) -> bool:
    """Whether the line holds wherever the proposal would."""
    is_local = proposal.scope != "user" and line.project == proposal.project
    return line.scope == "user" or (is_local and line.scope in ("project", proposal.scope))


def _aimed_at(proposal: Proposal, choice: Choice, line: MemoryLine) -> Proposal:
    return replace(
        proposal,
        action="replace",
        relation="refines",
        subjects=(line,),
        wordings=replace(proposal.wordings, **{choice: line.text}),
        suggested=choice,
        section=line.section,
        why=proposal.why + _SAID_SINCE,
    )


# Keeping from the queue what has been proposed before, or what memory says, in these words or nearly.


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
