"""Provenance on disk: TinyDB made safe against crashes and against other processes."""

from .store import Store
from .table import Collection, TableSpec

__all__ = ["Collection", "Store", "TableSpec"]
