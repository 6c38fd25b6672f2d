"""Running a distiller on the turns that it has not read, and storing what it finds."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from filelock import FileLock, Timeout

from ..config import Config
from ..distill.protocol import Distiller, Findings, Job, rounds
from ..errors import ModelError, StoreError
from ..ids import fresh_id
from ..labels import count
from ..memory.inventory import read_memory
from ..memory.known import known_projects
from ..model import MemoryLine, Proposal, Turn
from ..proposals.corrections import shown_to_model
from ..proposals.findings import Merger
from ..proposals.history import history_of
from ..proposals.previews import is_preview, overrule_previews
from ..proposals.queue import MODEL, OFFLINE
from ..store import Store
from ..store.sessions import SESSIONS
from .request import Progress, ScanReport, TurnFilter, quietly
from .store_turns import oldest_first
from .tables import NOTED, RECEIPTS, Receipt, turns_read_by

if TYPE_CHECKING:
    from ..llm import Client

Wanted = Callable[[Turn], bool]

_offline: WeakKeyDictionary[Store, Distiller] = WeakKeyDictionary()
"""The offline distiller keeps an index of its notes, which makes each later turn cheap."""


SURE = 0.5
"""The score from which a noted clause counts as a critique, though it backs no proposal yet."""


class Keeper:
    """Stores the findings of one run, step by step, with the receipts that keep turns from being read twice."""

    def __init__(self, store: Store, distiller: str, memory: Sequence[MemoryLine]) -> None:
        self._store = store
        self._distiller = distiller
        self.merged = Merger(store, distiller, memory, lambda: turns_read_by(store, MODEL))
        self.read: set[str] = set()
        self.critiques: set[str] = set()
        """The turns that this run found a critique in."""

    def keep(self, findings: Findings) -> None:
        # One transaction would commit the receipt's journal first, and a crash just then would lose the proposals.
        with self._store.locked():
            with self._store.transaction():
                if findings.proposals or findings.relapses or findings.withdrawn:
                    self.merged.merge(findings)
                self._count_critiques(findings)
            with self._store.transaction():
                self._keep_receipt(findings)
        self.read.update(findings.read)

    def _keep_receipt(self, findings: Findings) -> None:
        stored = self.merged.stored_ids
        notes = (replace(note, group=stored[note.group]) if note.group in stored else note for note in findings.noted)
        self._store.table(NOTED).put(*notes)
        if findings.read:
            self._store.table(RECEIPTS).put(Receipt(id=fresh_id(), distiller=self._distiller, turns=findings.read))

    def _count_critiques(self, findings: Findings) -> None:
        critiques = [critique for proposal in findings.proposals for critique in proposal.evidence]
        critiques += (critique for _, critique in findings.relapses)
        critiques += (note.critique for note in findings.noted if note.score >= SURE)
        by_session = defaultdict(list)
        for critique in critiques:
            by_session[critique.session].append(critique)
        table = self._store.table(SESSIONS)
        changed = []
        for session in table.many(by_session):
            found = {each.turn: each.signal for each in by_session[session.id] if each.turn not in session.critiques}
            if found:
                changed.append(replace(session, critiques=session.critiques | found))
                self.critiques.update(found)
        table.put(*changed)
        # Those that the other distiller had found count too, if this run read them.
        self.critiques.update(self.read.union(findings.read).intersection(each.turn for each in critiques))


def receipt_name(distiller: str) -> str:
    """The name under which the distiller of a config keeps its record."""
    return OFFLINE if distiller == OFFLINE else MODEL


def unread_by(store: Store, name: str, wanted: Wanted) -> list[Turn]:
    """Oldest first. The offline distiller has no guess to add to what a model has read."""
    read = turns_read_by(store, name) | (_settled_by_model(store) if name == OFFLINE else set())
    return oldest_first(filter(wanted, store.turns.many(turn for turn in store.turns.ids() if turn not in read)))


def distil(
    config: Config,
    store: Store,
    turn_filter: TurnFilter,
    wanted: Wanted,
    report: ScanReport,
    progress: Progress,
    client: "Client | None",
) -> ScanReport:
    """Run the distiller of the config, and add what it found to the report. A model needs a `client`.

    Beside a model, the offline distiller reads the projects that are kept offline.
    """
    if config.distiller != OFFLINE and config.offline_projects:
        local = _run(replace(config, distiller="offline"), store, turn_filter, _kept(wanted, config), progress, None)
        report = replace(report, proposals=(*report.proposals, *local.proposals))
    earlier = len(client.meter.spent) if client else 0
    found = _run(config, store, turn_filter, wanted, progress, client)
    spent = client.meter.spent[earlier:] if client else []
    costs = [each.cost for each in spent if each.cost is not None]
    return replace(
        report,
        distilled=found.distilled,
        unread=found.unread,
        critiques=found.critiques,
        proposals=(*report.proposals, *found.proposals),
        grown=found.grown,
        relapses=found.relapses,
        tokens=sum(each.input_tokens + each.output_tokens for each in spent),
        cost=sum(costs) if costs else None,
        failure=found.failure,
    )


def _kept(wanted: Wanted, config: Config) -> Wanted:
    return lambda turn: config.keeps_offline(turn.project) and wanted(turn)


def _run(
    config: Config, store: Store, turn_filter: TurnFilter, wanted: Wanted, progress: Progress, client: "Client | None"
) -> ScanReport:
    """One distiller's run over its unread turns: a model's in rounds, each of which ends in proposals."""
    name = receipt_name(config.distiller)
    with one_at_a_time(store, name, progress):
        unread = unread_by(
            store, name, lambda turn: wanted(turn) and (not client or turn_filter.may_send(turn.project))
        )
        if not unread and name == OFFLINE:
            return ScanReport()
        parts = rounds(unread) if client else [unread]
        keepers: list[Keeper] = []
        failure, ended = "", False
        for part in parts:
            label = f"the {'other' if keepers else 'newest'} {count(len(part), 'turn')}: " if len(parts) > 1 else ""
            job = _job(config, store, turn_filter, name, part, partial(_labelled, progress, label))
            job = _without_foreign_guesses(job, store, unread) if client else job
            keepers.append(keeper := Keeper(store, name, job.memory))
            try:
                with closing(_steps(_open(config, store, client), job)) as steps:
                    for findings in steps:
                        keeper.keep(findings)
            except ModelError as error:
                failure, ended = str(error), not keeper.read or _ends_the_run(error)
            _overrule_previews(store, trim=part is parts[-1] and not failure)
            if ended:
                break
    new = dict.fromkeys(proposal for each in keepers for proposal in each.merged.new)
    grown = dict.fromkeys(proposal for each in keepers for proposal in each.merged.grown if proposal not in new)
    read = set().union(*(each.read for each in keepers))
    left = sum(turn.id not in read for turn in unread)
    return ScanReport(
        distilled=len(unread) - left,
        unread=left,
        critiques=len(set().union(*(each.critiques for each in keepers))),
        proposals=tuple(proposal for proposal in new if proposal in store.proposals),
        grown=tuple(proposal for proposal in grown if proposal in store.proposals),
        relapses=sum(each.merged.relapses for each in keepers),
        failure=failure,
    )


def _without_foreign_guesses(job: Job, store: Store, unread: Sequence[Turn]) -> Job:
    """A preview is worded from its quotes, so a model is shown none that rests on turns which it is not to read."""
    sent = turns_read_by(store, MODEL).union(turn.id for turn in unread)
    guesses = (each for each in job.proposals if is_preview(each) and each.id not in job.decided)
    hidden = {each.id for each in guesses if any(critique.turn not in sent for critique in each.evidence)}
    return replace(job, proposals=[each for each in job.proposals if each.id not in hidden])


def _labelled(progress: Progress, label: str, stage: str, done: int, total: int) -> None:
    progress(label + stage, done, total)


def _ends_the_run(error: ModelError) -> bool:
    """Other errors may be about a few turns, which must not keep the next round from being read."""
    from ..llm.route import CapError, StoppedError

    return isinstance(error, CapError | StoppedError)


def _overrule_previews(store: Store, *, trim: bool) -> None:
    if settled := _settled_by_model(store):
        noted = {note.critique.turn for note in store.table(NOTED).all() if note.distiller == MODEL}
        overrule_previews(store, settled, noted, trim=trim)


def _settled_by_model(store: Store) -> set[str]:
    """The turns that a model has read, but for those whose lessons it was stopped from grouping or wording."""
    if read := turns_read_by(store, MODEL):
        from ..distill.model.state import DRAFT, FRESH

        notes = (note for note in store.table(NOTED).all() if note.distiller == MODEL)
        read -= {note.critique.turn for note in notes if note.group == FRESH or note.group.startswith(DRAFT)}
    return read


def _steps(distiller: Distiller, job: Job) -> Generator[Findings, None, None]:
    """Closing this closes the distiller's own generator, which ends its requests at once."""
    yield from distiller.distil(job)


def _open(config: Config, store: Store, client: "Client | None") -> Distiller:
    if client:
        from ..distill.model import ModelDistiller

        return ModelDistiller(config, client)
    if store not in _offline:
        from ..distill.offline import OfflineDistiller

        _offline[store] = OfflineDistiller()
    return _offline[store]


def load_ahead(config: Config) -> None:
    """Load the offline distiller's code and word vectors, if it is the one that will run."""
    if config.distiller == OFFLINE:
        from ..distill.offline.features import features_of

        features_of(["Load the vectors."])


def warm_up(config: Config, store: Store, turn_filter: TurnFilter) -> None:
    """Load now what the first new turn would otherwise wait for."""
    store.turns.all()
    if config.distiller == OFFLINE:
        with one_at_a_time(store, OFFLINE):
            _open(config, store, None).warm_up(_job(config, store, turn_filter, OFFLINE, (), quietly))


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


def _job(
    config: Config, store: Store, turn_filter: TurnFilter, name: str, unread: Sequence[Turn], progress: Progress
) -> Job:
    """A model is shown nothing of the projects that the user's filter leaves out."""
    shown = turn_filter.covers if name == MODEL else lambda project: not turn_filter.excludes(project)
    history = history_of(store)
    verdicts = [(decision.verb, verdict) for decision, verdict in history.verdicts() if shown(verdict.project)]
    projects = sorted(filter(shown, {*known_projects(config, store), *(turn.project for turn in unread)} - {""}))
    return Job(
        unread=unread,
        history=cache(lambda: oldest_first(turn for turn in store.turns.all() if shown(turn.project))),
        noted=[note for note in store.table(NOTED).all() if note.distiller == name and shown(note.critique.project)],
        proposals=[
            each for each in (_as_shown(each, name, shown) for each in store.proposals.all()) if shown(each.project)
        ],
        decided=frozenset(history.latest()),
        memory=[line for line in read_memory(config, projects, store.rules.all(), labels=True) if shown(line.project)],
        rewrites=[verdict for _, verdict in verdicts if verdict.rewritten],
        rejections=[verdict for verb, verdict in verdicts if verb == "reject"],
        corrections=shown_to_model(history, lambda project: shown(project) and config.may_send(project)),
        progress=lambda stage, done, total: progress(stage.lower(), done, total),
    )


def _as_shown(proposal: Proposal, name: str, shown: Callable[[str], bool]) -> Proposal:
    """A model's own proposal without the quotes that it may not see, so that it can still add to it."""
    if not name == proposal.distiller == MODEL or all(shown(each.project) for each in proposal.evidence):
        return proposal
    evidence = tuple(each for each in proposal.evidence if shown(each.project))
    return replace(proposal, evidence=evidence) if evidence else proposal
