"""The queue as the reviewer walks it. Whatever arrives, the cursor and the rows above it stay as they are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from saidonce.core.proposals.queue import MODEL

if TYPE_CHECKING:
    from saidonce.core.review import Entry


class QueueCursor:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.shown: list[Entry] = []
        """The entries that pass the filter."""
        self.index = 0
        self.open: Entry | None = None
        """As it was when the cursor reached it, even if it has grown or been withdrawn since."""
        self.arrivals: set[str] = set()
        """Proposals that came while another was open, and have not been looked at."""
        self.query = ""
        self.elsewhere = 0
        """How many proposals wait outside the project in view."""

    def restart(self) -> None:
        """Forget the walk so far, so that the next update ranks the whole queue and opens the best."""
        self.entries, self.shown, self.index, self.open, self.arrivals = [], [], 0, None, set()

    def update(self, pending: Sequence["Entry"], wanted: str = "") -> None:
        """Take in the queue, best first. Only what is below the cursor is ranked afresh."""
        fresh = {entry.proposal.id: entry for entry in pending}
        known = [entry.proposal.id for entry in self.entries]
        walked: list[Entry] = []
        if self.open:
            self.arrivals = fresh.keys() - (set(known) - self.arrivals)
            opened = self.open.proposal.id
            walked = [fresh[key] for key in known[: known.index(opened)] if key in fresh and key != wanted]
            if wanted in fresh:
                walked.append(fresh[wanted])
            if wanted not in fresh or (opened in fresh and opened != wanted):
                walked.append(fresh.get(opened, self.open))
        taken = {entry.proposal.id for entry in walked}
        self.entries = walked + [entry for entry in pending if entry.proposal.id not in taken]
        if wanted in fresh:
            self.open = fresh[wanted]
            self.query = self.query if self.open.matches(self.query) else ""
        self._narrow()

    def replace_preview(self, now: "Entry | None", pending: Sequence["Entry"], *, model_on: bool) -> str:
        """Let an open preview, which the reviewer has not touched, give way to a model. Says how, if it did.

        `now` is what the store holds under its id. This is the one exception to the cursor's staying put.
        """
        if now and now.proposal.distiller == MODEL:
            self.open = now
            return "The model has worded this one, in place of the preview."
        if now is None and model_on:
            self.restart()
            return "The model has read the turns behind that preview, so it is gone."
        if self.index == 0 and _by_model(pending) and not _by_model(self.entries):
            self.restart()
            return "The model's first proposals are in. They come before the previews."
        return ""

    def filter(self, query: str) -> None:
        self.query = query
        if self.open and not self.open.matches(query):
            self.open = None
        self._narrow()

    def _narrow(self) -> None:
        opened = self.open.proposal.id if self.open else None
        self.shown = [
            entry
            for entry in self.entries
            if not self.query or entry.proposal.id == opened or entry.matches(self.query)
        ]
        self.index = next((index for index, entry in enumerate(self.shown) if entry.proposal.id == opened), 0)
        self.arrivals.discard(opened or "")
        if self.open is None:
            self.go_to(0)

    def go_to(self, index: int) -> None:
        self.index = max(0, min(index, len(self.shown) - 1))
        self.open = self.shown[self.index] if self.shown else None
        if self.open:
            self.arrivals.discard(self.open.proposal.id)

    def remove(self, proposal: str) -> None:
        """If it is still open, move on to the next, or from the end to the first that was deferred."""
        if self.open is None or self.open.proposal.id != proposal:
            return
        gone = self.shown.pop(self.index)
        self.entries = [entry for entry in self.entries if entry is not gone]
        self.go_to(self.index if self.index < len(self.shown) else 0)


def _by_model(entries: Sequence["Entry"]) -> bool:
    return any(entry.proposal.distiller == MODEL for entry in entries)
