"""What front ends call: the queue, the gate's verdicts, upkeep of rules, writing, undo and redo."""

from .amendments import Amendment
from .drafts import Draft
from .ranking import Entry
from .review import Review
from .undo import Reversal

__all__ = ["Amendment", "Draft", "Entry", "Reversal", "Review"]
