"""The model distiller: a model reads every turn, groups the lessons and words them, and code checks each reply."""

from .distiller import ModelDistiller
from .estimates import Estimate, estimate, what_is_sent
from .reword import reword

__all__ = ["Estimate", "ModelDistiller", "estimate", "reword", "what_is_sent"]
