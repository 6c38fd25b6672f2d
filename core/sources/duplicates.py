"""Counting a turn once, however often it was written down.

Copies in forks mostly share an id. A history file and Claude Code's queue keep no id, and have their own time and
spelling of the text, so their copies are known by likeness.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from .. import clock
from ..logs.tags import PLACEHOLDER
from ..model import Turn

_LAYERS = {"queue": 1, "remember": 1, "history": 2}
_REMEMBER = re.compile(r"^[/$]remember\s")
"""Our hook stores the words after this command, and some logs keep its name."""
_NEAR = timedelta(minutes=15)
"""How long a message may wait in the queue, between being typed and being written to the transcript."""
_AT_ONCE = timedelta(seconds=5)
_HOUR, _TICK = len("2026-03-01T10"), len("2026-03-01T10:00:0")


class Seen:
    """The turns met so far, in which the twin of another is found quickly. Only stored fields are used."""

    def __init__(self, turns: Iterable[Turn] = ()) -> None:
        self._by_key: dict[str | tuple[str, ...], Turn] = {}
        self._layers: dict[int, _Layer] = defaultdict(_Layer)
        for turn in turns:
            self.add(turn)

    def add(self, turn: Turn) -> None:
        self._by_key.setdefault(turn.id, turn)
        if turn.record and turn.origin == "human":  # a fork or a migration may give a record a new time, so a new id
            self._by_key.setdefault(_record_key(turn), turn)
        if turn.origin == "human":
            self._layers[layer_of(turn)].waiting.append(turn)

    def twin(self, turn: Turn) -> Turn | None:
        """The turn that this one is a copy of."""
        found = self._by_key.get(turn.id) or self._by_key.get(_record_key(turn))
        if found or turn.origin != "human":
            return found
        for number, layer in self._layers.items():
            if number != layer_of(turn) and (found := layer.find(turn)):
                return found
        return None


class _Layer:
    """The turns of one layer. They are indexed on first need, and only as far as needed: most have no copy."""

    def __init__(self) -> None:
        self.waiting: list[Turn] = []
        self._by_words: dict[str, list[Turn]] = defaultdict(list)
        self._untimed: list[Turn] = []
        self._index: dict[tuple[object, ...], list[Turn]] = defaultdict(list)
        self._has_gaps = False

    def find(self, turn: Turn) -> Turn | None:
        for other in self.waiting:
            self._by_words[_words_key(other)].append(other)
            self._has_gaps |= _has_gaps(other)
        self._untimed += self.waiting
        self.waiting.clear()
        candidates = (other for key in self._keys_near(turn) for other in self._index.get(key, ()))
        return next((other for other in candidates if _alike(turn, other)), None)

    def _keys_near(self, turn: Turn) -> Iterator[tuple[object, ...]]:
        words, gaps = _words_key(turn), _has_gaps(turn)
        if words in self._by_words:
            for other in self._by_words[words]:
                self._index[words, other.session].append(other)
                self._index[words, other.time[:_HOUR]].append(other)
            self._by_words[words].clear()
            if turn.session:
                yield words, turn.session
            yield from ((words, hour) for hour in _periods(turn.time, _NEAR, _HOUR))
        if gaps or self._has_gaps:  # a text with gaps cannot be looked up by its words, only by when it was typed
            for other in self._untimed:
                self._index[_has_gaps(other), other.session, other.time[:_HOUR]].append(other)
                self._index[_has_gaps(other), other.time[:_TICK]].append(other)
            self._untimed.clear()
            yield from ((not gaps, tick) for tick in _periods(turn.time, _AT_ONCE, _TICK))
            yield from ((not gaps, turn.session, hour) for hour in _periods(turn.time, _NEAR, _HOUR) if turn.session)


def distinct(turns: Iterable[Turn]) -> list[Turn]:
    """The turns, in order, less those that repeat another. The fullest copy is the one kept."""
    seen, kept = Seen(), {}
    for place, turn in _fullest_first(turns):
        if seen.twin(turn) is None:
            seen.add(turn)
            kept[place] = turn
    return [kept[place] for place in sorted(kept)]


def _fullest_first(turns: Iterable[Turn]) -> Iterator[tuple[int, Turn]]:
    """Each turn with its place. A transcript's come at once, so they are sifted while other processes read on."""
    echoes = []
    for place, turn in enumerate(turns):
        if layer_of(turn):
            echoes.append((place, turn))
        else:
            yield place, turn
    yield from sorted(echoes, key=lambda each: layer_of(each[1]))


def layer_of(turn: Turn) -> int:
    """0 for a turn from a transcript. The higher the layer, the less its copy knows of the conversation."""
    return _LAYERS.get(turn.channel, 0)


def _record_key(turn: Turn) -> tuple[str, ...]:
    """Claude Code's record ids are unique everywhere. Other agents' may be so only within a session."""
    return turn.agent, "" if turn.agent == "claude-code" else turn.session or turn.id, turn.record, turn.text


def _words_key(turn: Turn) -> str:
    return "".join(_REMEMBER.sub("", turn.text[:400]).lstrip("#").split())[:100]


def _periods(time: str, reach: timedelta, length: int) -> list[str]:
    """The periods within reach of a time, each named by the first `length` characters of the times in it."""
    ends = (clock.stamp(clock.parse(time) + step)[:length] for step in (-reach, reach) if time)
    return list(dict.fromkeys(ends))


def _has_gaps(turn: Turn) -> bool:
    """Whether placeholders stand for what was pasted."""
    return turn.channel == "history" and PLACEHOLDER.search(turn.text) is not None


def _alike(one: Turn, other: Turn) -> bool:
    """Whether two turns of different layers are the same words, typed once."""
    full, echo = sorted((one, other), key=layer_of)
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
    text = " ".join(_REMEMBER.sub("", full.text).split())
    pieces = [" ".join(piece.split()) for piece in PLACEHOLDER.split(_REMEMBER.sub("", echo.text))]
    if len(pieces) > 1:
        return text.startswith(pieces[0]) and text.endswith(pieces[-1]) and all(piece in text for piece in pieces)
    return text == (pieces[0].lstrip("# ") if full.channel == "memory" else pieces[0])
