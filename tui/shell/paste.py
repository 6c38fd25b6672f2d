"""Reading a paste as one piece of text, so that nothing in it presses a key.

A terminal puts markers round what is pasted. Textual looks for escape sequences between the markers too, and hands on
as keys those that it does not know, such as the colour codes of a test log. So it is never shown what lies between.
"""

import sys
from collections.abc import Iterator
from importlib import import_module
from time import monotonic

from textual import events
from textual._xterm_parser import XTermParser
from textual.message import Message

START, END = "\x1b[200~", "\x1b[201~"
SETTLE = 0.05
"""Seconds of silence after which an end marker is believed. The pasted text may itself hold one."""
GIVE_UP = 5
"""Seconds of silence after which a paste with no end marker is over, so that the keyboard works again."""


class PasteParser(XTermParser):
    """Takes pastes out of the input, and leaves the rest to Textual."""

    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self._held: list[str] = []
        """A paste under way, from its start marker on, or what may be the first part of a start marker."""
        self._pasting = False
        self._heard = 0.0

    def feed(self, data: str) -> Iterator[Message]:
        if not data:  # the end of the input
            yield from super().feed(data)
            return
        self._heard = monotonic()
        self._held.append(data)
        if self._pasting:
            return
        text = "".join(self._held)
        self._pasting = START in text
        partial = next((size for size in range(len(START) - 1, 0, -1) if text.endswith(START[:size])), 0)
        cut = text.index(START) if self._pasting else len(text) - partial
        self._held = [text[cut:]] if text[cut:] else []
        if cut:
            yield from super().feed(text[:cut])

    def tick(self) -> Iterator[Message]:
        silence = monotonic() - self._heard
        if self._held and silence >= SETTLE:
            yield from self._release(silence)
        yield from super().tick()

    def _release(self, silence: float) -> Iterator[Message]:
        text = "".join(self._held)
        if self._pasting and END not in text and silence < GIVE_UP:
            return
        self._held = []
        if not self._pasting:
            yield from super().feed(text)
            self._timeout_time = 0  # it has waited already: a lone escape is the Esc key
            return
        self._pasting = False
        pasted, _, after = (text if END in text else text + END).removeprefix(START).rpartition(END)
        yield events.Paste(pasted.replace(END + START, ""))
        if after:
            yield from self.feed(after)


def install() -> None:
    """Make the terminal's driver use `PasteParser`. Textual has no setting for its parser."""
    driver = import_module(f"textual.drivers.{'win32' if sys.platform == 'win32' else 'linux_driver'}")
    vars(driver)["XTermParser"] = PasteParser
