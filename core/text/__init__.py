"""What a sentence is about and which side it takes, with no download and no network.

`terms`, `stance` and `opposed` are cheap to import. The rest loads numpy when it is first asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .polarity import Stance, opposed, stance
from .words import terms

if TYPE_CHECKING:
    from .similarity import Match, best_matches, same_lesson, similar_pairs
    from .vectors import embed

__all__ = ["Match", "Stance", "best_matches", "embed", "opposed", "same_lesson", "similar_pairs", "stance", "terms"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".vectors" if name == "embed" else ".similarity", __name__), name)
