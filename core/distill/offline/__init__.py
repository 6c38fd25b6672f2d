"""The distiller that needs no model, no download and no network. Importing it loads numpy."""

from .distiller import OfflineDistiller, word_quotes, word_turn

__all__ = ["OfflineDistiller", "word_quotes", "word_turn"]
