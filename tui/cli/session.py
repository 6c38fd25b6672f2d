"""What a command opens, and word of any repair that opening took."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .output import warn

if TYPE_CHECKING:
    from saidonce.core.config import Config
    from saidonce.core.review import Review


@contextmanager
def opened(config: "Config | None" = None) -> Iterator["Review"]:
    from saidonce.core.review import Review

    review = Review.open(config)
    try:
        yield review
    finally:
        for warning in review.store.take_warnings():
            warn(warning)
