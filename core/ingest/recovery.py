"""Making up for what a store has lost: a damaged journal, or one that a backup or a sync has set back.

Offsets, turns and proposals are in different journals, so one may vouch for what another no longer holds. To tell,
a scan that stored something ends by writing the same checkpoint to each of them.
"""

from dataclasses import dataclass, replace

from .. import clock
from ..files import signature
from ..proposals.queue import OFFLINE, save
from ..store import Store, TableSpec
from ..store.table import JournalName
from ..text.redact import redact_record
from .run_distiller import one_at_a_time
from .tables import BOOKMARKS, CAUGHT_UP, COMMENTS_READ, NOTED, RECEIPTS, REPAIRS, get_flag, set_flag


@dataclass(frozen=True, slots=True, kw_only=True)
class Checkpoint:
    id: str = "last"
    number: int = 0
    receipts: int = 0
    """How many receipts of a model there were. Those after them are for findings that this journal never saw."""
    unfinished: bool = False
    """In `activity`: the next checkpoint is being written, so a difference only means that a scan was killed."""
    evidence_file: str = ""
    """In `activity`: the state of the bulky journal's file. While that is the same, the file need not be opened."""


_JOURNALS: tuple[JournalName, ...] = ("evidence", "ledger", "activity")
CHECKPOINTS = {str(name): TableSpec(f"{name}_checkpoint", Checkpoint, name) for name in _JOURNALS}
_SET_BACK = "set-back"
"""The flag that holds a sentence on the last time that a journal was found to be older than the others."""
_REDACTION = "redaction"
_REDACTION_VERSION = "2"
"""Raise it when redaction learns to find more, so that what is stored already passes through it again."""


def older_journals(store: Store) -> list[str]:
    """The names of the journals that lack the latest checkpoint."""
    found = {name: _checkpoint(store, name) for name in ("activity", "ledger")}
    if found["activity"].unfinished:
        return []
    if found["activity"].evidence_file != _evidence_file(store):
        found["evidence"] = _checkpoint(store, "evidence")
    latest = max(each.number for each in found.values())
    return sorted(name for name, each in found.items() if each.number < latest)


def describe_setback(store: Store) -> str:
    """A sentence on a journal that is, or last was, older than the others. Empty if none ever was."""
    with store.locked():
        older = older_journals(store)
    return _sentence(older, "The next scan makes up for it.") if older else get_flag(store, _SET_BACK)


def recover(store: Store) -> None:
    """After a loss, have every log read again, and the offline distiller start afresh.

    A model is paid again only for the turns whose findings were in a ledger that has been set back.
    """
    if not older_journals(store) and _repairs(store) <= set(get_flag(store, REPAIRS).split()):
        return
    marks, receipts, noted = store.table(BOOKMARKS), store.table(RECEIPTS), store.table(NOTED)
    with one_at_a_time(store, OFFLINE), store.locked():
        older = older_journals(store)  # again, since another scan may have been writing its checkpoints
        if not older and _repairs(store) <= set(get_flag(store, REPAIRS).split()):
            return
        with store.transaction():
            paid = [receipt for receipt in receipts.all() if receipt.distiller != OFFLINE]
            lost = paid[_checkpoint(store, "ledger").receipts :] if "ledger" in older else []
            turns = {turn for receipt in lost for turn in receipt.turns}
            marks.remove(*marks.ids())
            store.table(COMMENTS_READ).remove(*store.table(COMMENTS_READ).ids())
            receipts.remove(*(receipt.id for receipt in (*lost, *receipts.where(distiller=OFFLINE))))
            noted.remove(*(note.id for note in noted.all() if note.distiller == OFFLINE or note.critique.turn in turns))
            for flag in CAUGHT_UP.values():
                set_flag(store, flag, "")
            set_flag(store, REPAIRS, " ".join(sorted(_repairs(store))))
            if older:
                sentence = _sentence(older, f"On {clock.now()[:10]}, a scan made up for it from the logs.")
                set_flag(store, _SET_BACK, sentence)
                store.warn(sentence)
        _write_checkpoints(store)


def checkpoint(store: Store) -> None:
    """End a scan. It writes nothing if no turn was stored or read since the last checkpoint."""
    recover(store)  # a checkpoint would hide a journal that was set back while the scan ran
    if _checkpoint(store, "activity").evidence_file != _evidence_file(store):
        with store.locked():
            _write_checkpoints(store)


def redact_again(store: Store) -> None:
    """Pass the words that an earlier release stored through today's redaction, once, before any of them is sent."""
    if get_flag(store, _REDACTION) == _REDACTION_VERSION:
        return
    noted = store.table(NOTED)
    tables = store.turns, noted, store.relapses, store.proposals
    with store.transaction():
        before = [table.revision for table in tables]
        store.turns.put(*map(redact_record, store.turns.all()))
        noted.put(*map(redact_record, noted.all()))
        store.relapses.put(*map(redact_record, store.relapses.all()))
        for each in store.proposals.all():  # what it acts on must stay as the file has it
            save(store, replace(redact_record(each), subjects=each.subjects, change=each.change))
        changed = before != [table.revision for table in tables]
    if changed:
        store.compact()
    set_flag(store, _REDACTION, _REDACTION_VERSION)


def _write_checkpoints(store: Store) -> None:
    number = 1 + max(_checkpoint(store, name).number for name in CHECKPOINTS)
    paid = sum(receipt.distiller != OFFLINE for receipt in store.table(RECEIPTS).all())
    store.table(CHECKPOINTS["activity"]).put(Checkpoint(unfinished=True))
    for name, spec in CHECKPOINTS.items():
        file = _evidence_file(store) if name == "activity" else ""
        store.table(spec).put(Checkpoint(number=number, receipts=paid, evidence_file=file))


def _checkpoint(store: Store, journal: str) -> Checkpoint:
    return store.table(CHECKPOINTS[journal]).get("last") or Checkpoint()


def _evidence_file(store: Store) -> str:
    return str(signature(store.folder / "evidence.jsonl") or "")


def _repairs(store: Store) -> set[str]:
    return {copy.name for copy in store.copies()}


def _sentence(older: list[str], outcome: str) -> str:
    names = " and ".join(f"{name}.jsonl" for name in older)
    lost = " Decisions that it lacks cannot be brought back, but no memory file is changed." * ("ledger" in older)
    return f"The store's {names} fell behind the other journals, as after a restored backup or a sync. {outcome}{lost}"
