"""The offline distiller's run: note clauses, find routines, sort the rest into lessons, and propose them."""

from collections.abc import Iterator, Sequence
from functools import partial

from ...errors import SaidonceError
from ...model import Critique, Proposal, Turn
from ..protocol import Findings, Job, Noted
from .cluster import Pool
from .features import ClauseFeatures, features_of
from .lessons import LessonSorter
from .propose import MemoryIndex, new_proposal, propose
from .routines import find_routines
from .score import NAME, Weights, note, odds_of, remarks_in, shipped_weights
from .word import is_usable, word


class OfflineDistiller:
    """Finds repeated lessons with no model and no network. Keep one alive, and each later turn is cheap."""

    name = NAME

    def __init__(self, weights: Weights | None = None) -> None:
        self._weights = weights or shipped_weights()
        self._pool = Pool()
        self._memory = MemoryIndex()

    def warm_up(self, job: Job) -> None:
        self._catch_up(job)
        LessonSorter(self._pool, job.proposals, self._weights.group)  # which gives the pool the proposals' words

    def distil(self, job: Job) -> Iterator[Findings]:
        """One `Findings` for the whole run, so that no turn is marked as read before it has been grouped."""
        read = note(job.unread, self._weights, partial(job.progress, "Distilling"))
        notes = [noted for noted, _ in read]
        job.progress("Grouping", 0, 1)
        proposals, routine_turns = find_routines(job)
        relapses: list[tuple[str, Critique]] = []
        if notes:
            self._catch_up(job)
            fresh = self._pool.add(notes, {clause.text: clause for _, clause in read})
            for lesson in LessonSorter(self._pool, job.proposals, self._weights.group).sort(fresh, routine_turns):
                decided = lesson.stored is not None and lesson.stored.id in job.decided
                if proposal := propose(lesson, decided, self._memory):
                    proposals.append(proposal)
            relapses = self._relapses(read)
        job.progress("Grouping", 1, 1)
        turns = tuple(turn.id for turn in job.unread)
        yield Findings(read=turns, noted=tuple(notes), proposals=tuple(proposals), relapses=tuple(relapses))

    def _catch_up(self, job: Job) -> None:
        """Make the pool agree with the store, where notes may have been added, forgotten or never kept."""
        if not self._pool.note_ids <= {noted.id for noted in job.noted}:
            self._pool = Pool()
        self._pool.add(job.noted)
        self._memory.update(job.memory)

    def _relapses(self, read: Sequence[tuple[Noted, ClauseFeatures]]) -> list[tuple[str, Critique]]:
        complaints = [(noted.critique, clause) for noted, clause in read if _complains(noted, clause)]
        clauses = list({clause: None for _, clause in complaints})
        matches = dict(zip(clauses, self._memory.matches(clauses), strict=True))
        found: dict[tuple[str, str], Critique] = {}
        for critique, clause in complaints:
            lines = (match.line for match in matches[clause] if not match.opposed and match.line.form != "skill")
            if line := next((line for line in lines if line.applies_to(critique.project, critique.folder)), None):
                found.setdefault((line.id, critique.turn), critique)
        return [(line, critique) for (line, _), critique in found.items()]


def _complains(noted: Noted, clause: ClauseFeatures) -> bool:
    """A faint or plain clause that sounds like a rule is more often a task: "run the tests"."""
    if noted.critique.origin != "human":
        return True
    return not clause.tone.is_task and noted.score >= (0.25 if clause.tone.is_pointed or clause.stance.picks else 0.45)


def word_turn(turn: Turn) -> Proposal:
    """A proposal from any turn, for a reviewer who sees a lesson that detection missed."""
    weights = shipped_weights()
    remarks = remarks_in([turn.text])[0]
    best = max(remarks, key=lambda each: (is_usable(each.features.tone), odds_of(each, weights)), default=None)
    if best:
        return word_quotes([Critique.of(turn, best.clause.text, best.signal)])
    if not turn.text.strip():
        raise SaidonceError("This turn has no words to make a rule from. Pick another.")
    return word_quotes([Critique.of(turn, turn.text.strip()[:200])])


def word_quotes(critiques: Sequence[Critique]) -> Proposal:
    """A proposal of exactly these quotes, which the reviewer has put together. It is not compared with memory."""
    clauses = features_of(list(dict.fromkeys(critique.quote for critique in critiques)))
    return new_proposal(word(clauses, tasks_are_rules=True), critiques, 1.0)
