"""The loop of answer, critique and note, and in `bench` the experiment that measures it."""

from .judge import Scale
from .loop import Outcome, learn
from .notes import FolderNotebook

__all__ = ["FolderNotebook", "Outcome", "Scale", "learn"]
