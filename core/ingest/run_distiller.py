"""Handing a distiller the turns that it has not read."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from filelock import FileLock, Timeout

from ..distill.protocol import Distiller, Findings, Job
from ..errors import ModelError, StoreError
from ..memory.inventory import read_memory
from ..model import Turn
from ..proposals.queue import Keeper
from ..review import Review
from ..store import Store
from .request import Progress, ScanReport, Sieve, quietly
from .store_turns import oldest_first
from .tables import MODEL, NOTED, OFFLINE, turns_read_by

if TYPE_CHECKING:
    from ..llm import Client

Wanted = Callable[[Turn], bool]

_offline: WeakKeyDictionary[Store, Distiller] = WeakKeyDictionary()
"""The offline distiller keeps an index of its notes, which makes each later turn cheap."""


def receipt_name(distiller: str) -> str:
    """The name under which the distiller of a config keeps its record."""
    return OFFLINE if distiller == OFFLINE else MODEL


def unread_by(store: Store, name: str, wanted: Wanted) -> list[Turn]:
    read = turns_read_by(store, name)
    return oldest_first(filter(wanted, store.turns.many(turn for turn in store.turns.ids() if turn not in read)))


def distil(
    review: Review, sieve: Sieve, wanted: Wanted, report: ScanReport, progress: Progress, client: "Client | None"
) -> ScanReport:
    """Run the distiller of the config, and add what it found to the report. A model needs a `client`."""
    name = receipt_name(review.config.distiller)
    with one_at_a_time(review.store, name, progress):
        unread = unread_by(review.store, name, wanted)
        if not unread and name == OFFLINE:
            return report
        job = _job(review, sieve, name, unread, progress)
        keeper = Keeper(review.store, name, job.memory)
        failure = ""
        earlier = len(client.meter.spent) if client else 0
        try:
            with closing(_steps(_open(review, client), job)) as steps:
                for findings in steps:
                    keeper.keep(findings)
        except ModelError as error:
            failure = str(error)
    spent = client.meter.spent[earlier:] if client else []
    costs = [each.cost for each in spent if each.cost is not None]
    left = sum(turn.id not in keeper.read for turn in unread)
    return replace(
        report,
        distilled=len(unread) - left,
        unread=left,
        critiques=len(keeper.critiques),
        proposals=(*report.proposals, *keeper.new),
        grown=tuple(keeper.grown),
        relapses=keeper.relapses,
        tokens=sum(each.input_tokens + each.output_tokens for each in spent),
        cost=sum(costs) if costs else None,
        failure=failure,
    )


def _steps(distiller: Distiller, job: Job) -> Generator[Findings, None, None]:
    """Closing this closes the distiller's own generator, which ends its requests at once."""
    yield from distiller.distil(job)


def _open(review: Review, client: "Client | None") -> Distiller:
    if client:
        from ..distill.model import ModelDistiller

        return ModelDistiller(review.config, client)
    if review.store not in _offline:
        from ..distill.offline import OfflineDistiller

        _offline[review.store] = OfflineDistiller()
    return _offline[review.store]


def warm_up(review: Review, sieve: Sieve) -> None:
    """Load now what the first new turn would otherwise wait for."""
    review.store.turns.all()
    if review.config.distiller == OFFLINE:
        with one_at_a_time(review.store, OFFLINE):
            list(_open(review, None).distil(_job(review, sieve, OFFLINE, (), quietly)))


@contextmanager
def one_at_a_time(store: Store, name: str, progress: Progress = quietly) -> Iterator[None]:
    """Keep two processes from paying for the same turns. This is not the store's lock, so reviewing goes on."""
    lock = FileLock(store.folder / f"{name}.lock", mode=0o600)
    try:
        store.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            progress("waiting for another scan", 0, 0)
            lock.acquire()
    except OSError as error:
        raise StoreError(f"Cannot write {lock.lock_file}: {error.strerror}. Mend that and try again.") from error
    try:
        yield
    finally:
        lock.release()


def _job(review: Review, sieve: Sieve, name: str, unread: Sequence[Turn], progress: Progress) -> Job:
    """A model is shown nothing of the projects that the user's filter leaves out."""
    store = review.store
    shown = sieve.covers if name == MODEL else lambda project: not sieve.excludes(project)
    history = review.history()
    verdicts = [(decision.verb, verdict) for decision, verdict in history.verdicts() if shown(verdict.project)]
    projects = sorted(filter(shown, {*review.projects(), *(turn.project for turn in unread)} - {""}))
    return Job(
        unread=unread,
        history=cache(lambda: oldest_first(turn for turn in store.turns.all() if shown(turn.project))),
        noted=[note for note in store.table(NOTED).all() if note.distiller == name and shown(note.critique.project)],
        proposals=[proposal for proposal in store.proposals.all() if shown(proposal.project)],
        decided=frozenset(history.latest()),
        memory=[line for line in read_memory(review.config, projects, review.rules()) if shown(line.project)],
        rewrites=[verdict for _, verdict in verdicts if verdict.rewritten],
        rejections=[verdict for verb, verdict in verdicts if verb == "reject"],
        progress=lambda stage, done, total: progress(stage.lower(), done, total),
    )
