"""The Memory screen: every rule by file and section, with why it is there."""

from .screen import MemoryScreen

__all__ = ["MemoryScreen"]
