"""The second stage: a model groups new notes, and matches them to earlier notes, proposals and lines of memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...ids import digest
from ...llm import Client, RequestError
from ...model import MemoryLine
from ...text.redact import redact
from ..protocol import Findings, Noted
from .batches import ask_writer
from .evidence import with_evidence
from .prompting import clip, framed, instructions, numbered, shortlist
from .state import DRAFT, WAITING, RunState, applies, combined, mark, oldest_first

BATCH_NOTES = 400
# What one request shows beside its fresh notes is bounded, so cost does not grow with the queue or the memory.
WAITING_SHOWN = 150
PROPOSALS_SHOWN = 100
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


def prompt_for(notes: Sequence[Noted], proposals: Sequence[str] = (), memory: Sequence[str] = ()) -> str:
    sessions = numbered(note.critique.session for note in notes)
    return framed(
        memory=([f"M{number}", clip(redact(text), 240)] for number, text in enumerate(memory, 1)),
        proposals=([f"P{number}", clip(redact(text), 240)] for number, text in enumerate(proposals, 1)),
        notes=(
            [number, sessions[note.critique.session], note.gist, *(["order"] if note.critique.strength >= 2 else [])]
            for number, note in enumerate(notes, 1)
        ),
    )


def group(client: Client, state: RunState, fresh: Sequence[Noted]) -> Findings:
    gists = [note.gist for note in fresh]
    notes = oldest_first([*fresh, *shortlist(gists, state.marked(WAITING), lambda note: note.gist, WAITING_SHOWN)])
    known = {each.id: each.wordings.b for each in state.proposals.values()}
    known |= {draft.id: draft.lesson for draft in state.drafts()}
    proposals = shortlist(gists, list(known), known.__getitem__, PROPOSALS_SHOWN)
    lines = shortlist(gists, state.memory_for(fresh), lambda line: line.text, LINES_SHOWN)
    prompt = prompt_for(notes, [known[each] for each in proposals], [line.text for line in lines])
    reply = ask_writer(client, Groups, instructions("group"), prompt, "group", 4000 + 30 * len(notes))

    settled = [_settle(state, each) for each in _checked(reply.groups, notes, proposals, lines)]
    if not settled and any(each.notes for each in reply.groups):
        raise RequestError("The model's reply was malformed (it groups none of the notes sent); use a stronger model.")
    placed = {note.id for findings in settled for note in findings.noted}
    settled += [_alone(note) for note in fresh if note.id not in placed]
    return combined(settled)


def _checked(
    groups: Sequence[Group], notes: Sequence[Noted], proposals: Sequence[str], lines: Sequence[MemoryLine]
) -> list[_CheckedGroup]:
    """Drop unknown ids, keep each note in its first group only, and merge groups that name the same proposal."""
    free = dict(enumerate(notes, 1))
    proposal_ids = {f"P{number}": each for number, each in enumerate(proposals, 1)}
    line_ids = {f"M{number}": each for number, each in enumerate(lines, 1)}
    gathered: dict[str, _CheckedGroup] = {}
    for each in groups:
        if members := [free.pop(number) for number in each.notes if number in free]:
            proposal = proposal_ids.get(each.proposal.strip().upper()) or _new_id(members)
            found = gathered.setdefault(proposal, _CheckedGroup(proposal))
            found.notes += members
            found.line = found.line or line_ids.get(each.memory.strip().upper())
    return list(gathered.values())


def _settle(state: RunState, group: _CheckedGroup) -> Findings:
    line, notes = group.line, group.notes
    relapses = tuple((line.id, note.critique) for note in notes if applies(line, note)) if line else ()
    proposal = state.proposals.get(group.proposal)
    if proposal and not state.may_reword(proposal):
        bigger = with_evidence(proposal, (note.critique for note in notes))
        return Findings(noted=mark(notes, proposal.id), proposals=(bigger,), relapses=relapses)
    if relapses and len(notes) == 1 and group.proposal == _new_id(notes):
        return Findings(noted=mark(notes, WAITING), relapses=relapses)  # one relapse is counted, and two reopen a rule
    return Findings(noted=mark(notes, f"{DRAFT}{group.proposal}:{line.id if line else ''}"))


def _alone(note: Noted) -> Findings:
    """A human's lesson waits until it recurs. One critique is enough from any other origin."""
    return Findings(noted=mark([note], WAITING if note.critique.origin == "human" else f"{DRAFT}{_new_id([note])}:"))


def _new_id(notes: Sequence[Noted]) -> str:
    return digest(*sorted(note.id for note in notes), length=8)
