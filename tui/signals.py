"""Answering signals differently for a while."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ENDING = ("SIGTERM", "SIGHUP")


@contextmanager
def answering(names: tuple[str, ...], answer: Callable[[int], object]) -> Iterator[None]:
    """`answer` gets the exit code that stands for the signal. One that is ignored, as under nohup, stays so."""
    before = {getattr(signal, name): signal.getsignal(getattr(signal, name)) for name in names if hasattr(signal, name)}
    for number, handler in before.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, lambda caught, _: answer(128 + caught))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
