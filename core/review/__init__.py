"""What front ends call: the queue, the gate's verdicts, upkeep of rules, writing, undo and redo."""

from .amendments import Amendment
from .drafts import Draft
from .queue import Entry
from .reversals import Reversal
from .review import Review

__all__ = ["Amendment", "Draft", "Entry", "Reversal", "Review"]
