"""The loop of answer, critique and note, and in `bench` the experiment that measures it."""

from .folder import FolderNotebook
from .judge import Scale
from .loop import Outcome, learn

__all__ = ["FolderNotebook", "Outcome", "Scale", "learn"]
