"""Word of how far a scan has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Given a stage, the work done and the work in all."""


def quietly(stage: str, done: int, total: int) -> None:
    """Progress that nobody is told of."""
