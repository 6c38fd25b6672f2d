"""The second stage: a model groups new notes, and matches them to earlier notes, proposals and lines of memory."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from ...ids import digest
from ...llm import Client, RequestError
from ...model import Correction, MemoryLine
from ...text.redact import redact
from ..protocol import Findings, Noted
from ..skills import SKILL_SESSIONS
from .batches import ask_writer
from .evidence import with_evidence
from .prompting import clip, correction_records, framed, instructions, shortlist
from .state import (
    DRAFT,
    FRESH,
    SET_ASIDE,
    WAITING,
    RunState,
    applies,
    combined,
    headline,
    is_routine,
    mark,
    oldest_first,
    sessions_of,
)

BATCH_NOTES = 400
# What one request shows beside its fresh notes is bounded, so cost does not grow with the queue or the memory.
WAITING_SHOWN = 300
PROPOSALS_SHOWN = BATCH_NOTES  # room for each note's nearest: a proposal that is not shown may get a twin
LINES_SHOWN = 80


@dataclass(frozen=True)
class Group:
    lesson: str = ""
    notes: list[int] = field(default_factory=list)
    proposal: str = ""
    memory: str = ""


@dataclass(frozen=True)
class Groups:
    groups: list[Group]


@dataclass
class _CheckedGroup:
    """A group whose ids have been checked."""

    proposal: str
    line: MemoryLine | None = None
    notes: list[Noted] = field(default_factory=list)


def prompt_for(
    entries: Sequence[Sequence[Noted]],
    proposals: Sequence[str] = (),
    memory: Sequence[str] = (),
    corrections: Sequence[Correction] = (),
) -> str:
    return framed(
        memory=([f"M{number}", clip(redact(text), 240)] for number, text in enumerate(memory, 1)),
        proposals=([f"P{number}", clip(redact(text), 240)] for number, text in enumerate(proposals, 1)),
        corrections=correction_records(corrections),
        notes=(_record(number, notes) for number, notes in enumerate(entries, 1)),
    )


def group(client: Client, state: RunState, fresh: Sequence[Noted]) -> Findings:
    gists = list(dict.fromkeys(note.gist for note in fresh))
    waiting = shortlist(gists, _by_gist(state.marked(WAITING)), lambda notes: notes[0].gist, WAITING_SHOWN)
    entries = _by_gist(oldest_first(chain(fresh, *waiting)))
    known = {each.id: headline(each) for each in state.joinable()}
    known |= {draft.id: draft.lesson for draft in state.drafts()}
    proposals = shortlist(gists, list(known), known.__getitem__, PROPOSALS_SHOWN)
    lines = shortlist(gists, state.memory_for(fresh), lambda line: line.text, LINES_SHOWN)
    prompt = prompt_for(entries, [known[each] for each in proposals], [line.text for line in lines], state.corrections)
    reply = ask_writer(client, Groups, instructions("group"), prompt, "group", 4000 + 30 * len(entries))

    settled = [_settle(state, each) for each in _checked(reply.groups, entries, proposals, lines)]
    if not settled and any(each.notes for each in reply.groups):
        raise RequestError("The model's reply was malformed (it groups none of the notes sent); use a stronger model.")
    placed = {note.id for findings in settled for note in findings.noted}
    settled += [_left_out(notes) for notes in entries if notes[0].id not in placed]
    return combined(settled)


def _by_gist(notes: Iterable[Noted]) -> list[list[Noted]]:
    """Notes with the same gist are sent as one entry, and stay together."""
    entries: dict[str, list[Noted]] = defaultdict(list)
    for note in notes:
        entries[note.gist.casefold().rstrip(".")].append(note)
    return list(entries.values())


def _record(number: int, notes: Sequence[Noted]) -> list[object]:
    label = "routine" if is_routine(notes) else "order" if any(note.critique.strength >= 2 for note in notes) else ""
    return [number, notes[0].gist, len(notes), *filter(None, [label])]


def _checked(
    groups: Sequence[Group], entries: Sequence[Sequence[Noted]], proposals: Sequence[str], lines: Sequence[MemoryLine]
) -> list[_CheckedGroup]:
    """Drop unknown ids, keep each note in its first group only, and merge groups that name the same proposal."""
    free = dict(enumerate(entries, 1))
    proposal_ids = {f"P{number}": each for number, each in enumerate(proposals, 1)}
    line_ids = {f"M{number}": each for number, each in enumerate(lines, 1)}
    gathered: dict[str, _CheckedGroup] = {}
    for each in groups:
        if members := [note for number in each.notes for note in free.pop(number, ())]:
            proposal = proposal_ids.get(each.proposal.strip().upper()) or _new_id(members)
            found = gathered.setdefault(proposal, _CheckedGroup(proposal))
            found.notes += members
            found.line = found.line or line_ids.get(each.memory.strip().upper())
    return list(gathered.values())


def _settle(state: RunState, group: _CheckedGroup) -> Findings:
    line, notes = group.line, group.notes
    proposal, is_new = state.proposals.get(group.proposal), group.proposal == _new_id(notes)
    if line and (line.form == "skill" or is_routine(notes)):  # to ask for a chore is not to say that it was ignored
        return Findings(noted=mark(notes, SET_ASIDE))
    relapses = tuple((line.id, note.critique) for note in notes if applies(line, note)) if line else ()
    if proposal and not state.may_reword(proposal):
        bigger = with_evidence(proposal, (note.critique for note in notes))
        return Findings(noted=mark(notes, proposal.id), proposals=(bigger,), relapses=relapses)
    if is_new and (len(notes) == 1 if relapses else not _is_worth_wording(notes)):
        return Findings(noted=mark(notes, WAITING), relapses=relapses)  # one relapse is counted, and two reopen a rule
    return Findings(noted=mark(notes, f"{DRAFT}{group.proposal}:{line.id if line else ''}"))


def _is_worth_wording(notes: Sequence[Noted]) -> bool:
    """Whether it could become a proposal yet. Wording is the dearest stage."""
    critiques = [note.critique for note in notes]
    if is_routine(notes):
        return sessions_of(critiques) >= SKILL_SESSIONS
    return len(critiques) > 1 or critiques[0].strength >= 2 or critiques[0].stands_alone


def _left_out(notes: Sequence[Noted]) -> Findings:
    """Notes in no group wait for company, unless their own gist plainly recurs or one critique is enough."""
    critiques = [note.critique for note in notes]
    if is_routine(notes):
        recurs = sessions_of(critiques) >= SKILL_SESSIONS
    else:
        recurs = sessions_of(each for each in critiques if each.strength >= 1) > 1 or any(
            each.stands_alone for each in critiques
        )
    is_fresh = any(note.group == FRESH for note in notes)
    return Findings(noted=mark(notes, f"{DRAFT}{_new_id(notes)}:" if recurs and is_fresh else WAITING))


def _new_id(notes: Sequence[Noted]) -> str:
    return digest(*sorted(note.id for note in notes), length=8)
