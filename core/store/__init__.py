"""Provenance on disk: TinyDB made safe against crashes and against other processes."""

from .collection import Collection, Shelf
from .store import Store

__all__ = ["Collection", "Shelf", "Store"]
