"""Counting a turn once, however often it was written down.

Copies in forks mostly share an id. A history file and Claude Code's queue keep no id, and their own time and
spelling of the text, so their copies are known by likeness.
"""

from collections import defaultdict
from collections.abc import Iterable

from .. import clock
from ..model import Turn
from .history import PLACEHOLDER

_ECHOES = ("history", "queue")
_NEAR = 900
"""Seconds that a message may wait in the queue, between being typed and being written to the transcript."""
_AT_ONCE = 5


class Seen:
    """The turns met so far, in which the twin of another is found quickly. Only stored fields are used."""

    def __init__(self, turns: Iterable[Turn] = ()) -> None:
        self._by_key: dict[tuple[str, ...], Turn] = {}
        self._by_time: dict[tuple[str, int], list[Turn]] = defaultdict(list)
        self._layers: dict[str, list[Turn]] = {}
        """By layer, the turns that are not indexed for likeness yet. Most sets of turns never need it."""
        for turn in turns:
            self.add(turn)

    def add(self, turn: Turn) -> None:
        for key in _keys(turn):
            self._by_key.setdefault(key, turn)
        if turn.origin == "human":
            self._layers.setdefault(_layer(turn), []).append(turn)

    def twin(self, turn: Turn) -> Turn | None:
        """The turn that this one is a copy of."""
        for key in _keys(turn):
            if key in self._by_key:
                return self._by_key[key]
        for layer in self._layers if turn.origin == "human" else ():
            if layer != _layer(turn) and (found := self._alike_in(layer, turn)):
                return found
        return None

    def _alike_in(self, layer: str, turn: Turn) -> Turn | None:
        waiting = self._layers[layer]
        for other in waiting:
            self._by_key.setdefault((layer, other.agent, other.session, _plain(other.text)), other)
            self._by_time[layer, _period(other)].append(other)
        waiting.clear()
        same_session = self._by_key.get((layer, turn.agent, turn.session, _plain(turn.text)))
        if same_session and turn.session and "history" in (layer, turn.channel):
            return same_session
        period = _period(turn)
        near = (other for step in (0, -1, 1) for other in self._by_time.get((layer, period + step), ()))
        return next((other for other in near if _alike(turn, other)), None) if turn.time else None


def distinct(turns: Iterable[Turn], known: Iterable[Turn] = ()) -> list[Turn]:
    """The turns, in order, less those that repeat another or a `known` one. The fullest copy is the one kept."""
    seen, kept = Seen(known), []
    for place, turn in sorted(enumerate(turns), key=lambda each: ("", "queue", "history").index(_layer(each[1]))):
        if seen.twin(turn) is None:
            seen.add(turn)
            kept.append((place, turn))
    return [turn for _, turn in sorted(kept)]


def _keys(turn: Turn) -> list[tuple[str, ...]]:
    if turn.agent == "claude-code" and turn.record:
        return [(turn.id,), (turn.record, turn.text)]  # a fork gives its last record a new time
    return [(turn.id,)]


def _layer(turn: Turn) -> str:
    return turn.channel if turn.channel in _ECHOES else ""


def _plain(text: str) -> str:
    return " ".join(text.split())


def _seconds(turn: Turn) -> float:
    return clock.parse(turn.time).timestamp() if turn.time else 0


def _period(turn: Turn) -> int:
    return int(_seconds(turn) // _NEAR)


def _alike(one: Turn, other: Turn) -> bool:
    """Whether two turns of different layers are the same words, typed once."""
    sessions, projects = {one.session, other.session} - {""}, {one.project, other.project} - {""}
    same_session = bool(one.session) and one.session == other.session
    if one.agent != other.agent or (len(projects) > 1 and not same_session):
        return False
    short, full = (one, other) if one.channel == "history" else (other, one)
    pieces = [_plain(piece) for piece in PLACEHOLDER.split(short.text)[::2]]
    text = _plain(full.text)
    if len(pieces) > 1:
        fits = all(piece in text for piece in pieces)
    else:
        fits = text == pieces[0] or (full.channel == "memory" and text == pieces[0].lstrip("# "))
    return fits and abs(_seconds(one) - _seconds(other)) <= (_AT_ONCE if len(sessions) > 1 else _NEAR)
