"""What front ends call: the queue, verdicts on proposals, changes to rules, writing files, undo and redo."""

from .amendments import Amendment
from .drafts import Draft
from .ranking import Entry
from .review import Review
from .undo import Reversal

__all__ = ["Amendment", "Draft", "Entry", "Reversal", "Review"]
