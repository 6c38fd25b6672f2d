"""The three stages of a run: extract notes from turns, group the notes, and word each group as a proposal.

Each reply is yielded to be stored as soon as it comes, so an interrupted run loses nothing that was paid for.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from ...config import Config
from ...errors import ModelError
from ...labels import count
from ...llm import CapError, Client, RequestError
from ...model import Turn
from ..protocol import Findings, Job, Noted
from . import extract, group, word
from .batches import Stage, evenly
from .state import FRESH, NAME, REFUSED, TRIES, FailedReads, PendingGroup, RunState, mark

T = TypeVar("T")
Steps = Generator[Findings, None, ModelError | None]

SPARE = 0.35
"""The share of a cap that reading leaves at first, so that a small cap still buys proposals."""


class ModelDistiller:
    """Has a model read every turn. It has one name on all routes, so that a change of model reads nothing twice."""

    name = NAME

    def __init__(self, config: Config, client: Client) -> None:
        self._config = config
        self._client = client

    def warm_up(self, job: Job) -> None:
        """Nothing here is slow beside the model itself."""

    def distil(self, job: Job) -> Iterator[Findings]:
        """Also finishes the grouping and wording that an earlier run left, whether or not there are unread turns."""
        settings, state, model = self._config.model, RunState(job, self._config), self._client.route.model("reader")
        failures = FailedReads(state, reader=f"{model} {settings.command} {settings.base_url}")
        run = _Run(self._client, settings.concurrency, state, failures, job.progress)
        new = [turn for turn in state.unread.values() if not failures.count(turn)]
        # The second pass reads with what the first has left of a cap, and asks again for whatever a reply missed.
        error = (yield from run.all_stages(SPARE)) or (yield from run.all_stages(0.0))
        if error:
            raise error
        left = sum(turn.id in state.unread for turn in new)
        if left and 10 * left >= len(new):  # a rarer slip is only counted as unread
            raise ModelError(
                f"{model} misquoted {count(left, 'turn')}, left unread; "
                f"scan again, or use a stronger model, since one model gets {TRIES} tries at a turn."
            )


class _Run:
    """One run. Each stage yields its findings, and returns how it went."""

    def __init__(
        self,
        client: Client,
        workers: int,
        state: RunState,
        failures: FailedReads,
        progress: Callable[[str, int, int], None],
    ) -> None:
        self._client = client
        self._workers = workers
        self._state = state
        self._failures = failures
        self._progress = progress

    def all_stages(self, spare: float) -> Steps:
        """A failed batch does not stop the later stages. Reading leaves the share `spare` of each cap for them."""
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
        batches = extract.batches_of(self._failures.worth_sending())
        read = partial(extract.read, self._client, self._state, self._failures, spare=spare)
        yield from self._steps("reading", stage, batches, read)
        garbled = (turn for turn, error in stage.failed if error.fault in ("malformed", "cut-off"))
        # When every request fails, the route is to blame, unless the turn is known to be hard.
        if missed := self._failures.count_one_more(
            turn for turn in garbled if stage.answered or self._failures.count(turn)
        ):
            yield self._state.keep(Findings(noted=missed))
        if stage.refused:
            yield self._state.keep(Findings(read=tuple(turn.id for turn in stage.refused)))
        return stage

    def _group(self) -> Generator[Findings, None, Stage[Noted]]:
        stage = Stage[Noted](self._client, workers=1)  # each batch must see the groups of the one before
        batches = evenly(self._state.marked(FRESH), group.BATCH_NOTES)
        yield from self._steps("grouping", stage, batches, partial(group.group, self._client, self._state))
        if stage.refused:
            yield self._state.keep(Findings(noted=mark(stage.refused, REFUSED)))
        return stage

    def _word(self) -> Generator[Findings, None, Stage[PendingGroup]]:
        stage = Stage[PendingGroup](self._client, self._workers)
        batches = evenly(self._state.drafts(), word.BATCH_DRAFTS)
        yield from self._steps("wording", stage, batches, partial(word.word, self._client, self._state))
        for draft in stage.refused:
            yield self._state.keep(Findings(noted=mark(draft.notes, REFUSED)))
        return stage

    def _steps(
        self, name: str, stage: Stage[T], batches: Sequence[Sequence[T]], work: Callable[[Sequence[T]], Findings]
    ) -> Iterator[Findings]:
        done, total = 0, sum(map(len, batches))
        if total:
            self._progress(name, done, total)
        with closing(stage.run(batches, work)) as results:
            for size, findings in results:
                yield self._state.keep(findings)
                done += size
                self._progress(name, done, total)


def _is_fatal(halt: ModelError | None) -> bool:
    """After a cap or a run of bad replies, a later stage may still succeed with what has been read."""
    return halt is not None and not isinstance(halt, CapError | RequestError)
