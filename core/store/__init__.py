"""Provenance on disk: TinyDB made safe against crashes and against other processes."""

from .store import FORGETTING, Store
from .table import Collection, TableSpec

__all__ = ["FORGETTING", "Collection", "Store", "TableSpec"]
