"""The state of a run. Each note's stored `group` says which stage it has reached, so a later run can resume."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...config import Config
from ...ids import digest
from ...model import Critique, MemoryLine, Proposal, Turn
from ..protocol import Findings, Job, Noted

NAME = "model"
TRIES = 3
"""How often one model is paid to read a turn on which it keeps failing."""

# These marks are stored. Any other is the id of the proposal that the note has joined.
FRESH = ""
WAITING = "waiting"
"""It fitted no group. It is sent again with later notes that resemble it."""
REFUSED = "refused"
SET_ASIDE = "aside"
"""The writer took it out of a group, or it asks for a routine that memory holds already. It is not sent again."""
MISSED = "missed:"
"""No lesson, but a count of the times that one reader has failed on the turn: `missed:COUNT`."""
DRAFT = "draft:"
"""Grouped and not yet worded: `draft:PROPOSAL:LINE`, with the memory line that already says it, if any."""


@dataclass(frozen=True)
class PendingGroup:
    """A group that waits for its wording."""

    id: str
    """The id of its proposal, which may exist already."""
    notes: tuple[Noted, ...]
    line: str = ""

    @property
    def lesson(self) -> str:
        return Counter(note.gist for note in self.notes).most_common(1)[0][0]

    @property
    def turns(self) -> set[str]:
        return {note.critique.turn for note in self.notes}


class RunState:
    """The job with this run's findings laid over it, and without the projects that must not be sent."""

    def __init__(self, job: Job, config: Config) -> None:
        allowed = config.may_send
        self.unread = {turn.id: turn for turn in job.unread if allowed(turn.project)}
        self.notes = {note.id: note for note in job.noted if note.distiller == NAME and allowed(note.critique.project)}
        self.proposals = {
            proposal.id: proposal
            for proposal in job.proposals
            if proposal.action in ("add", "replace")
            and all(map(allowed, {proposal.project, *(critique.project for critique in proposal.evidence)}))
        }
        self.decided = job.decided
        self._turns = set(self.unread)
        self.memory = {line.id: line for line in job.memory if not line.project or allowed(line.project)}
        self.rewrites = [verdict for verdict in job.rewrites if allowed(verdict.project)]
        self.rejections = [verdict for verdict in job.rejections if allowed(verdict.project)]
        self.corrections = job.corrections

    def keep(self, findings: Findings) -> Findings:
        """Take in one step's findings, and hand them on."""
        for turn in findings.read:
            self.unread.pop(turn, None)
        self.notes.update((note.id, note) for note in findings.noted)
        self.proposals.update((proposal.id, proposal) for proposal in findings.proposals)
        return findings

    def marked(self, mark: str) -> list[Noted]:
        return oldest_first(note for note in self.notes.values() if note.group == mark)

    def drafts(self) -> list[PendingGroup]:
        """The groups that wait for their wording, largest first."""
        notes: dict[str, list[Noted]] = defaultdict(list)
        lines: dict[str, str] = {}
        for note in oldest_first(note for note in self.notes.values() if note.group.startswith(DRAFT)):
            proposal, _, line = note.group.removeprefix(DRAFT).partition(":")
            notes[proposal].append(note)
            lines[proposal] = line or lines.get(proposal, "")
        drafts = [PendingGroup(proposal, tuple(group), lines[proposal]) for proposal, group in notes.items()]
        return sorted(drafts, key=lambda draft: -len(draft.notes))

    def memory_for(self, notes: Sequence[Noted]) -> list[MemoryLine]:
        return [line for line in self.memory.values() if any(applies(line, note) for note in notes)]

    def joinable(self) -> list[Proposal]:
        """The proposals that new notes may join, so that no lesson is proposed twice.

        An offline guess whose turns this run reads is left out: the model's own notes take its place.
        """
        return [
            proposal
            for proposal in list(self.proposals.values())  # a copy, as requests run in threads
            if proposal.distiller != "offline"
            or proposal.id in self.decided
            or any(critique.turn not in self._turns for critique in proposal.evidence)
        ]

    def may_reword(self, proposal: Proposal) -> bool:
        """Only an undecided wording that was made offline or from one critique. The reviewer may know the others."""
        weak = proposal.distiller == "offline" or (proposal.distiller == NAME and proposal.occurrences == 1)
        return weak and proposal.id not in self.decided


def applies(line: MemoryLine, note: Noted) -> bool:
    """Whether the agent had this line in its memory where the note was said."""
    return line.applies_to(note.critique.project, note.critique.folder)


def headline(proposal: Proposal) -> str:
    """What a proposal says, without the steps of a skill."""
    return proposal.wordings.b.partition("\n")[0]


def is_routine(notes: Sequence[Noted]) -> bool:
    return 2 * sum(note.routine for note in notes) > len(notes)


def sessions_of(critiques: Iterable[Critique]) -> int:
    return len({critique.session or critique.turn for critique in critiques})


def mark(notes: Iterable[Noted], group: str) -> tuple[Noted, ...]:
    return tuple(replace(note, group=group) for note in notes)


def oldest_first(notes: Iterable[Noted]) -> list[Noted]:
    return sorted(notes, key=lambda note: (note.critique.time, note.critique.number, note.critique.quote))


def combined(parts: Sequence[Findings]) -> Findings:
    """The findings of one reply as one step, so that they are stored whole or not at all."""
    return Findings(
        noted=tuple({note.id: note for part in parts for note in part.noted}.values()),
        proposals=tuple({proposal.id: proposal for part in parts for proposal in part.proposals}.values()),
        relapses=tuple(relapse for part in parts for relapse in part.relapses),
    )


class FailedReads:
    """Counts how often one model has misquoted or garbled each turn.

    A count is stored as a note with no quote, so that it is forgotten and expires with its turn.
    """

    def __init__(self, state: RunState, reader: str) -> None:
        self._state = state
        self._reader = reader

    def count(self, turn: Turn) -> int:
        note = self._state.notes.get(self._id(turn))
        return int(note.group.removeprefix(MISSED)) if note else 0

    def worth_sending(self) -> list[Turn]:
        return [turn for turn in self._state.unread.values() if self.count(turn) < TRIES]

    def count_one_more(self, turns: Iterable[Turn]) -> tuple[Noted, ...]:
        return tuple(
            Noted(
                id=self._id(turn),
                distiller=NAME,
                critique=Critique.of(turn, ""),
                group=f"{MISSED}{self.count(turn) + 1}",
            )
            for turn in turns
        )

    def _id(self, turn: Turn) -> str:
        return digest(MISSED, self._reader, turn.id)
