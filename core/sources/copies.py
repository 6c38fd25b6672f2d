"""Counting a turn once, however often it was written down.

Copies in forks mostly share an id. A history file and Claude Code's queue keep no id, and have their own time and
spelling of the text, so their copies are known by likeness.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from .. import clock
from ..model import Turn
from .history import PLACEHOLDER

_LAYERS = {"queue": 1, "history": 2}
"""Where a copy comes from, by its channel. Transcripts are layer 0, and the lower the layer the fuller the copy."""
_NEAR = timedelta(minutes=15)
"""How long a message may wait in the queue, between being typed and being written to the transcript."""
_AT_ONCE = timedelta(seconds=5)
_OPENING = re.compile(r"[\s#]*(\S{0,40})\s*(\S{0,40})")


class Seen:
    """The turns met so far, in which the twin of another is found quickly. Only stored fields are used."""

    def __init__(self, turns: Iterable[Turn] = ()) -> None:
        self._by_key: dict[str | tuple[str, str], Turn] = {}
        self._layers: dict[int, _Layer] = defaultdict(_Layer)
        for turn in turns:
            self.add(turn)

    def add(self, turn: Turn) -> None:
        self._by_key.setdefault(turn.id, turn)
        if turn.agent == "claude-code" and turn.record:  # a fork gives its last record a new time, so a new id
            self._by_key.setdefault((turn.record, turn.text), turn)
        if turn.origin == "human":
            self._layers[_layer_of(turn)].waiting.append(turn)

    def twin(self, turn: Turn) -> Turn | None:
        """The turn that this one is a copy of."""
        found = self._by_key.get(turn.id) or self._by_key.get((turn.record, turn.text))
        if found or turn.origin != "human":
            return found
        for number, layer in self._layers.items():
            if number != _layer_of(turn) and (found := layer.find(turn)):
                return found
        return None


class _Layer:
    """The turns of one layer. They are indexed on first need, which most runs never have."""

    def __init__(self) -> None:
        self.waiting: list[Turn] = []
        self._by_opening: dict[tuple[str, ...], dict[str, list[Turn]]] = defaultdict(lambda: defaultdict(list))
        """Then by session and by hour."""
        self._by_hour: dict[str, list[Turn]] = defaultdict(list)
        self._gapped_by_hour: dict[str, list[Turn]] = defaultdict(list)

    def find(self, turn: Turn) -> Turn | None:
        for other in self.waiting:
            hour, similar = other.time[:13], self._by_opening[_opening(other)]
            similar[other.session].append(other)
            similar[hour].append(other)
            (self._gapped_by_hour if _has_gaps(other) else self._by_hour)[hour].append(other)
        self.waiting.clear()
        return next((other for other in self._candidates(turn) if _alike(turn, other)), None)

    def _candidates(self, turn: Turn) -> Iterator[Turn]:
        similar = self._by_opening.get(_opening(turn), {})
        gapped = _has_gaps(turn)
        if turn.time and (similar or gapped or self._gapped_by_hour):
            for hour in dict.fromkeys(clock.stamp(clock.parse(turn.time) + step)[:13] for step in (-_NEAR, _NEAR)):
                yield from similar.get(hour, ())
                yield from (self._by_hour if gapped else self._gapped_by_hour).get(hour, ())
        if turn.session:
            yield from similar.get(turn.session, ())


def distinct(turns: Iterable[Turn], known: Iterable[Turn] = ()) -> list[Turn]:
    """The turns, in order, less those that repeat another or a `known` one. The fullest copy is the one kept."""
    seen, kept = Seen(known), {}
    for place, turn in sorted(enumerate(turns), key=lambda each: _layer_of(each[1])):
        if seen.twin(turn) is None:
            seen.add(turn)
            kept[place] = turn
    return [kept[place] for place in sorted(kept)]


def _layer_of(turn: Turn) -> int:
    return _LAYERS.get(turn.channel, 0)


def _opening(turn: Turn) -> tuple[str, ...]:
    found = _OPENING.match(turn.text)
    return found.groups() if found else ()


def _has_gaps(turn: Turn) -> bool:
    """Whether placeholders stand for what was pasted."""
    return turn.channel == "history" and PLACEHOLDER.search(turn.text) is not None


def _alike(one: Turn, other: Turn) -> bool:
    """Whether two turns of different layers are the same words, typed once."""
    full, echo = sorted((one, other), key=_layer_of)
    if full.agent != echo.agent or not _same_words(full, echo):
        return False
    same_session = bool(full.session) and full.session == echo.session
    if same_session and echo.channel == "history":
        return True
    if not (full.time and echo.time) or (not same_session and len({full.project, echo.project} - {""}) > 1):
        return False
    apart = abs(clock.parse(full.time) - clock.parse(echo.time))
    return apart <= (_NEAR if same_session or not echo.session else _AT_ONCE)


def _same_words(full: Turn, echo: Turn) -> bool:
    text = " ".join(full.text.split())
    pieces = [" ".join(piece.split()) for piece in PLACEHOLDER.split(echo.text)]
    if len(pieces) > 1:
        return all(piece in text for piece in pieces)
    return text == (pieces[0].lstrip("# ") if full.channel == "memory" else pieces[0])
