"""The offline distiller's run: note clauses, sort them into lessons, compare with memory, propose."""

from collections.abc import Iterator, Sequence
from functools import partial

from ...errors import SaidonceError
from ...model import Critique, Proposal, Turn
from ..protocol import Findings, Job, Noted
from .cluster import Sorter
from .features import Sense, senses_of
from .pool import Pool
from .propose import Remembered, in_scope, new_proposal, propose
from .score import NAME, Weights, note, odds_of, remarks_in, shipped_weights
from .word import word


class OfflineDistiller:
    """Finds repeated lessons with no model and no network. Keep one alive, and each later turn is cheap."""

    name = NAME

    def __init__(self, weights: Weights | None = None) -> None:
        self._weights = weights or shipped_weights()
        self._pool = Pool()
        self._memory = Remembered()

    def warm_up(self, job: Job) -> None:
        self._catch_up(job)
        Sorter(self._pool, job, self._weights.group)

    def distil(self, job: Job) -> Iterator[Findings]:
        """One `Findings` for the whole run, so that no turn is marked as read before it has been grouped."""
        read = note(job.unread, self._weights, partial(job.progress, "Distilling"))
        notes = [noted for noted, _ in read]
        proposals: list[Proposal] = []
        relapses: list[tuple[str, Critique]] = []
        if notes:
            job.progress("Grouping", 0, 1)
            self._catch_up(job)
            fresh = self._pool.add(notes, {sense.text: sense for _, sense in read})
            sorter = Sorter(self._pool, job, self._weights.group)
            for lesson in sorter.sort(fresh):
                decided = lesson.stored is not None and lesson.stored.id in job.decided
                if proposal := propose(lesson, decided, self._memory):
                    proposals.append(proposal)
            relapses = self._relapses(read)
            job.progress("Grouping", 1, 1)
        turns = tuple(turn.id for turn in job.unread)
        yield Findings(read=turns, noted=tuple(notes), proposals=tuple(proposals), relapses=tuple(relapses))

    def _catch_up(self, job: Job) -> None:
        """Make the pool agree with the store, where notes may have been added, forgotten or never kept."""
        if not self._pool.known <= {noted.id for noted in job.noted}:
            self._pool = Pool()
        self._pool.add(job.noted)
        self._memory.update(job.memory)

    def _relapses(self, read: Sequence[tuple[Noted, Sense]]) -> list[tuple[str, Critique]]:
        complaints = [(noted.critique, sense) for noted, sense in read if _complains(noted, sense)]
        senses = list({sense: None for _, sense in complaints})
        echoes = dict(zip(senses, self._memory.echoes(senses), strict=True))
        found: dict[tuple[str, str], Critique] = {}
        for critique, sense in complaints:
            lines = (echo.line for echo in echoes[sense] if not echo.opposed)
            if line := next((line for line in lines if in_scope(line, critique.project)), None):
                found.setdefault((line.id, critique.turn), critique)
        return [(line, critique) for (line, _), critique in found.items()]


def _complains(noted: Noted, sense: Sense) -> bool:
    """A faint or plain clause that sounds like a rule is more often a task: "run the tests"."""
    if noted.critique.origin != "human":
        return True
    return not sense.manner.is_task and noted.score >= (0.25 if sense.manner.is_pointed or sense.stance.picks else 0.45)


def word_turn(turn: Turn) -> Proposal:
    """A proposal from any turn, for a reviewer who sees a lesson that detection missed."""
    weights = shipped_weights()
    remarks = sorted(remarks_in([turn.text])[0], key=lambda remark: -odds_of(remark, weights))
    for remark in remarks:
        if worded := word([remark.sense]):
            return new_proposal(worded, [Critique.of(turn, remark.clause.text, remark.signal)], 1.0)
    quote = remarks[0].clause.text if remarks else turn.text.strip()[:200]
    worded = word(senses_of([quote]), insist=True) if quote else None
    if worded is None:
        raise SaidonceError("This turn has no words to make a rule from. Pick another.")
    return new_proposal(worded, [Critique.of(turn, quote)], 1.0)
