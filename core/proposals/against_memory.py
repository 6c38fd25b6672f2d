"""Setting proposals against what memory says, so that accepting one never writes a second copy of a rule.

`against_memory` and `sift` check new proposals. `follow_memory` updates the waiting ones after a file was edited.
"""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from ..agents import NAMES
from ..config import Config
from ..markdown.escaping import key_of
from ..markdown.outline import parse
from ..markdown_files import read_text
from ..memory.agents import reads
from ..memory.locate import locate, placement_of, similar_item
from ..model import Choice, MemoryLine, Proposal, Target, Wordings
from ..store import Store
from ..text.similarity import best_matches, likely_relation, restatements
from .actions import ACTIONS
from .corrections import Corrections
from .history import history_of
from .queue import SAID_SINCE, save, unjudged

_NARROWEST_LAST: tuple[Choice, ...] = ("b", "a")


def waiting(store: Store) -> list[Proposal]:
    """The unjudged proposals of a rule. The audit looks after its own."""
    return [each for each in unjudged(store) if each.origin != "audit" and ACTIONS[each.action].is_lesson]


def follow_memory(config: Config, store: Store, proposals: Sequence[Proposal], memory: Sequence[MemoryLine]) -> None:
    """Aim each proposal at the line that now says it, so that accepting it never writes a second copy."""
    lines = {line.id: line for line in reversed(memory)}
    followed = [_with_present_line(each, lines) for each in proposals]
    revised = {each.id: each for each in (*followed, *_said_since(config, store, followed, memory))}
    with store.transaction():
        judged = history_of(store).latest()
        save(
            store,
            *(
                revised[each.id]
                for each in proposals
                if revised[each.id] != each and store.proposals.get(each.id) == each and each.id not in judged
            ),
        )


def _with_present_line(proposal: Proposal, lines: dict[str, MemoryLine]) -> Proposal:
    """With the present words of its line, if that was edited by hand."""
    if len(proposal.subjects) != 1:
        return proposal
    (old,) = proposal.subjects
    new = lines.get(old.id) or _edited_line(old, lines)
    if new is None and proposal.why.endswith(SAID_SINCE):
        return replace(proposal, action="add", relation="new", subjects=(), why=proposal.why.removesuffix(SAID_SINCE))
    if new is None or new.text == old.text:
        return proposal
    wordings = proposal.wordings
    if proposal.relation == "ignored" or proposal.why.endswith(SAID_SINCE):  # these are made of the line's words
        wordings = Wordings(*(text.replace(old.text.rstrip("."), new.text.rstrip(".")) for text in astuple(wordings)))
    return replace(proposal, subjects=(new,), wordings=wordings)


def _edited_line(old: MemoryLine, lines: dict[str, MemoryLine]) -> MemoryLine | None:
    """The line that `old` has become. A hand-written line's id comes from its words, so an edit changes it."""
    if old.rule or not old.file:
        return None
    outline, placement = parse(read_text(Path(old.file))), placement_of(old)
    item = locate(outline, [placement])[0] or similar_item(outline, placement)
    place = (old.file, item.start + 1) if item else None
    there = [each for each in lines.values() if (each.file, each.line) == place]
    return there[0] if len(there) == 1 else None  # several are the sentences of one paragraph


def _said_since(
    config: Config, store: Store, proposals: Sequence[Proposal], memory: Sequence[MemoryLine]
) -> Iterator[Proposal]:
    adds = [each for each in proposals if each.action == "add" and each.relation == "new"]
    asked = [(each, choice) for each in adds for choice in _NARROWEST_LAST]
    if not asked or not memory:
        return
    texts = [each.wordings[choice] for each, choice in asked]
    unrelated = Corrections(history_of(store)).unrelated
    found = restatements(texts, [line.text for line in memory], limit=8)
    for (proposal, choice), indexes in zip(asked, found, strict=True):
        same = [memory[index] for index in indexes if _covers(memory[index], proposal)]
        same = [line for line in same if proposal.id not in unrelated[line.id]]
        if same and _readers(config, store, same) >= _needing(config, proposal):
            yield _aimed_at(proposal, choice, same[0])


def _needing(config: Config, proposal: Proposal) -> set[str]:
    told = {each.agent for each in proposal.evidence}.intersection(NAMES)
    return set(config.agents) if config.agents_are_chosen or not told else told


def _readers(config: Config, store: Store, lines: Sequence[MemoryLine]) -> set[str]:
    """The agents that read any of these lines, or will once it is written."""
    forms = {line.file: line.form for line in lines if line.file}
    forms |= {
        target.file: target.form for rule in store.rules.many(line.rule for line in lines) for target in rule.targets
    }
    return {agent for agent in NAMES if reads(config, agent, [Target(file=file, form=forms[file]) for file in forms])}


def _covers(line: MemoryLine, proposal: Proposal) -> bool:
    """Whether the line holds wherever the proposal would."""
    is_local = proposal.scope != "user" and not line.folder and line.applies_to(proposal.project)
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
        why=proposal.why + SAID_SINCE,
    )


def against_memory(proposals: Sequence[Proposal], memory: Sequence[MemoryLine]) -> list[Proposal]:
    """Leave out what memory says already, and turn what it contradicts into a replacement."""
    kept = []
    for project in dict.fromkeys(each.project for each in proposals):
        lines = [
            line for line in memory if not line.folder and (project or not line.project) and line.applies_to(project)
        ]
        said = {key_of(line.text) for line in lines}
        group = [each for each in proposals if each.project == project and key_of(each.wordings.b) not in said]
        matches = best_matches([each.wordings.b for each in group], [line.text for line in lines], limit=4)
        for proposal, found in zip(group, matches, strict=True):
            text = proposal.wordings.b
            near = [(lines[each.index], likely_relation(text, lines[each.index].text, each.score)) for each in found]
            if any(relation == "same" for _, relation in near):
                continue
            rival = next((line for line, relation in near if relation == "opposite"), None)
            if rival and rival.scope == proposal.scope:
                kept.append(replace(proposal, relation="conflicts", action="replace", subjects=(rival,)))
            else:  # a rule for one project never replaces one that holds for all
                kept.append(replace(proposal, relation="conflicts", subjects=(rival,)) if rival else proposal)
    return kept


@dataclass(frozen=True, slots=True)
class Sifted:
    new: list[Proposal]
    """One that contradicts memory names the line, as a conflict."""
    earlier: list[Proposal]
    """The stored proposals that others repeat."""


def sift(store: Store, project: str, proposals: Sequence[Proposal], memory: Sequence[MemoryLine]) -> Sifted:
    """Keep from the queue what has been proposed before, or what memory says, in these words or nearly."""
    adds = [each for each in proposals if each.action == "add"]
    changes = [each for each in proposals if each.action != "add"]
    if adds:
        leaving = {line.id for each in changes for line in each.subjects}
        adds = against_memory(adds, [line for line in memory if line.id not in leaving])
    twins = _twins(store, project, adds)
    twins |= {each.id: each for each in store.proposals.many(each.id for each in (*changes, *adds))}
    return Sifted([each for each in (*changes, *adds) if each.id not in twins], list(twins.values()))


def _twins(store: Store, project: str, proposals: Sequence[Proposal]) -> dict[str, Proposal]:
    """By the id of each that has one, a stored proposal that says the same."""
    if not proposals:
        return {}
    said = {
        text: each
        for each in store.proposals.all()
        if ACTIONS[each.action].is_lesson and (each.scope == "user" or each.project == project)
        for text in (each.wordings.b, each.wordings[each.suggested])
    }
    texts = list(said)
    found = restatements([each.wordings.b for each in proposals], texts, limit=4)
    return {each.id: said[texts[same[0]]] for each, same in zip(proposals, found, strict=True) if same}
