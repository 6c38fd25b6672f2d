"""Making up for what a damaged store has lost, from the logs that are still there."""

from ..store import Store
from .distilling import one_at_a_time
from .records import BOOKMARKS, CAUGHT_UP, NOTED, OFFLINE, RECEIPTS, REPAIRS, get_flag, set_flag


def recover(store: Store) -> None:
    """After a repair, have every log read again, and the offline distiller start afresh. No model is paid again.

    Offsets, turns and proposals are in different journals, so one may vouch for what another no longer holds.
    """
    copies = [copy.name for copy in store.copies()]
    if set(copies) <= set(get_flag(store, REPAIRS).split()):
        return
    marks, receipts, noted = store.shelf(BOOKMARKS), store.shelf(RECEIPTS), store.shelf(NOTED)
    with one_at_a_time(store, OFFLINE), store.transaction():
        marks.remove(*marks.ids())
        receipts.remove(*(receipt.id for receipt in receipts.where(distiller=OFFLINE)))
        noted.remove(*(note.id for note in noted.where(distiller=OFFLINE)))
        for flag in CAUGHT_UP.values():
            set_flag(store, flag, "")
        set_flag(store, REPAIRS, " ".join(copy.name for copy in store.copies()))
