"""Reading, grouping and wording in turn, each reply stored before the next step."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from ...config import Config
from ...errors import ModelError
from ...ids import count
from ...llm import CapError, Client, RequestError
from ...model import Turn
from ..protocol import Findings, Job, Noted
from . import extract as reading
from . import group as grouping
from . import word as wording
from .requests import Stage, evenly
from .state import FRESH, NAME, REFUSED, TRIES, Board, Draft, Misses, mark

T = TypeVar("T")
Steps = Generator[Findings, None, ModelError | None]

SPARE = 0.35
"""The share of a cap that reading leaves at first, so that a small cap still buys proposals."""


class ModelDistiller:
    """Its name is the same on every route, so that a change of route or model reads nothing twice."""

    name = NAME

    def __init__(self, config: Config, client: Client) -> None:
        self._config = config
        self._client = client

    def distil(self, job: Job) -> Iterator[Findings]:
        """Also finishes the grouping and wording that an earlier run left, whether or not there are unread turns."""
        settings, board, model = self._config.model, Board(job, self._config), self._client.route.model("reader")
        misses = Misses(board, reader=f"{model} {settings.command} {settings.base_url}")
        run = _Run(self._client, settings.concurrency, board, misses, job.progress)
        new = [turn for turn in board.unread.values() if not misses.of(turn)]
        # The second pass reads with what the first has left of a cap, and asks again for whatever a reply missed.
        error = (yield from run.through(SPARE)) or (yield from run.through(0.0))
        if error:
            raise error
        left = sum(turn.id in board.unread for turn in new)
        if left and 10 * left >= len(new):  # a rarer slip is only counted as unread
            raise ModelError(
                f"{model} misquoted {count(left, 'turn')}, left unread; "
                f"scan again, or use a stronger model, since one model gets {TRIES} tries at a turn."
            )


class _Run:
    def __init__(
        self, client: Client, workers: int, board: Board, misses: Misses, progress: Callable[[str, int, int], None]
    ) -> None:
        self._client = client
        self._workers = workers
        self._board = board
        self._misses = misses
        self._progress = progress

    def through(self, spare: float) -> Steps:
        """All three stages. What one batch fails on does not keep the others' lessons from the queue."""
        unread = yield from self._read(spare)
        if _is_fatal(unread.halt):
            return unread.halt
        ungrouped = yield from self._group()
        if _is_fatal(ungrouped.halt):
            return ungrouped.halt
        unworded = yield from self._word()
        if spare and isinstance(unread.halt, CapError):
            unread.halt = None
        if aside := unread.refused:
            model = self._client.route.model("reader")
            return ModelError(
                f"{model} refused to read {count(len(aside), 'turn')}, now set aside; scan again to go on."
            )
        return unread.error or ungrouped.error or unworded.error

    def _read(self, spare: float) -> Generator[Findings, None, Stage[Turn]]:
        stage = Stage[Turn](self._client, self._workers)
        batches = reading.batches_of(self._misses.worth_sending())
        read = partial(reading.read, self._client, self._board, self._misses, spare=spare)
        yield from self._steps("reading", stage, batches, read)
        garbled = (turn for turn, error in stage.failed if error.fault in ("malformed", "cut-off"))
        # When every request fails, the route is to blame, unless the turn is known to be hard.
        if missed := self._misses.one_more(turn for turn in garbled if stage.answered or self._misses.of(turn)):
            yield self._board.keep(Findings(noted=missed))
        if stage.refused:
            yield self._board.keep(Findings(read=tuple(turn.id for turn in stage.refused)))
        return stage

    def _group(self) -> Generator[Findings, None, Stage[Noted]]:
        stage = Stage[Noted](self._client, workers=1)  # each batch must see the groups of the one before
        batches = evenly(self._board.marked(FRESH), grouping.BATCH_NOTES)
        yield from self._steps("grouping", stage, batches, partial(grouping.group, self._client, self._board))
        if stage.refused:
            yield self._board.keep(Findings(noted=mark(stage.refused, REFUSED)))
        return stage

    def _word(self) -> Generator[Findings, None, Stage[Draft]]:
        stage = Stage[Draft](self._client, self._workers)
        batches = evenly(self._board.drafts(), wording.BATCH_DRAFTS)
        yield from self._steps("wording", stage, batches, partial(wording.word, self._client, self._board))
        for draft in stage.refused:
            yield self._board.keep(Findings(noted=mark(draft.notes, REFUSED)))
        return stage

    def _steps(
        self, name: str, stage: Stage[T], batches: Sequence[Sequence[T]], work: Callable[[Sequence[T]], Findings]
    ) -> Iterator[Findings]:
        done, total = 0, sum(map(len, batches))
        if total:
            self._progress(name, done, total)
        with closing(stage.run(batches, work)) as results:
            for size, findings in results:
                yield self._board.keep(findings)
                done += size
                self._progress(name, done, total)


def _is_fatal(halt: ModelError | None) -> bool:
    """After a cap or a run of bad replies, a later stage may still succeed with what has been read."""
    return halt is not None and not isinstance(halt, CapError | RequestError)
