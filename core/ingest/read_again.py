"""Storing expired turns again, from the logs that are still there, so that a search can find them."""

from pathlib import Path

from ..review import Review
from ..sources import read_log
from .forgetting import honour_exclusions
from .store_turns import restore_turns
from .tables import BOOKMARKS, INTAKES


def read_again(review: Review) -> int:
    """Returns how many came back. They stay for another retention period, and no distiller reads them twice.

    Logs are read in this process, one by one, since the app calls this from a thread.
    """
    config, store = review.config, review.store
    honour_exclusions(config, store)
    expired = {turn for intake in store.table(INTAKES).all() for turn in intake.turns}.difference(store.turns.ids())
    logs = store.table(BOOKMARKS).ids() if expired else []
    said = (turn for log in logs for turn in read_log(Path(log)).turns if turn.origin == "human")
    return len(
        restore_turns(store, [turn for turn in said if turn.id in expired and not config.excludes(turn.project)])
    )
