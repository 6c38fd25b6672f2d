"""Keeping waiting proposals in step with memory, which people edit while the queue waits."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path

from ..memory.agents import readers_of
from ..memory.content import read_text
from ..memory.matching import locate
from ..memory.outline import parse
from ..memory.strays import placement_of
from ..model import Choice, MemoryLine, Proposal, Wordings
from ..review import Review
from .audit.likeness import restatements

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
