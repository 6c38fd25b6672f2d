"""Dropping the turns that came to nothing."""

from .. import clock
from ..store import Store
from .records import INTAKES, NOTED, OLDEST, get_flag, set_flag


def expire(store: Store, days: float) -> int:
    """Drop the turns that back no proposal or rule, and return their number.

    The period counts from when a turn was stored, not from when it was said, so old logs get a fair hearing.
    """
    limit = clock.days_ago(days)
    if not "" < get_flag(store, OLDEST) < limit:
        return 0
    with store.transaction():
        backing = {critique.turn for proposal in store.proposals.all() for critique in proposal.evidence}
        backing |= {relapse.critique.turn for relapse in store.relapses.all()}
        intakes = store.shelf(INTAKES).all()
        old = {turn for intake in intakes if intake.time < limit for turn in intake.turns}
        dropped = (old - backing).intersection(store.turns.ids())
        store.turns.remove(*dropped)
        noted = store.shelf(NOTED)
        noted.remove(*(note.id for note in noted.all() if note.critique.turn in dropped))
        # Come back when the next intake is due, but at most once a day: compaction rewrites the whole store.
        waiting = min((intake.time for intake in intakes if intake.time >= limit), default="")
        set_flag(store, OLDEST, waiting and max(waiting, clock.days_ago(days - 1)))
    if dropped:
        store.compact()
    return len(dropped)
