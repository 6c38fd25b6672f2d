"""Storing turns, each once, though forks, resumed sessions and prompt histories repeat them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from .. import clock
from ..ids import digest, fresh_id
from ..model import Turn
from ..proposals.evidence import is_resend, plain
from ..sources import Seen, layer_of
from ..store import Store
from ..store.sessions import SESSIONS, Session
from .tables import ARRIVAL, INTAKES, OLDEST, TOMBSTONES, Intake, get_flag, set_flag

_RESENDS = 10


def store_turns(store: Store, turns: Sequence[Turn]) -> list[Turn]:
    """Keep those of the turns that are new, and return them. Call it in the transaction that moves the bookmarks."""
    if not turns:
        return []
    with store.transaction():
        seen = {turn for intake in store.table(INTAKES).all() for turn in intake.turns}
        arrived = _not_forgotten(store, {turn.id: turn for turn in reversed(turns) if turn.id not in seen}.values())
        now = clock.now()
        arrived = [turn if turn.time else replace(turn, time=now) for turn in arrived]
        near = _neighbours(store, turns)
        new, enriched = _without_copies(arrived, near)
        store.turns.put(*enriched, *new)
        _note_intake(store, arrived, now)
        # The rest is done even if all were known: a crash may have kept the turns, and lost this other journal's share.
        _count_sessions(store, near, new)
        set_flag(store, OLDEST, get_flag(store, OLDEST) or now)
        set_flag(store, ARRIVAL, fresh_id())
    return new


def restore_turns(store: Store, turns: Sequence[Turn]) -> list[Turn]:
    """Store turns that have expired, and return those that came back. They were counted when they first arrived."""
    with store.transaction():
        starts = {session.id: session.first for session in store.table(SESSIONS).all()}  # forgetting removes these
        stored = set(store.turns.ids())
        wanted = {turn.id: turn for turn in turns if turn.session in starts and turn.time >= starts[turn.session]}
        absent = _not_forgotten(store, (turn for name, turn in wanted.items() if name not in stored))
        restored, _ = _without_copies(absent, _neighbours(store, absent))
        if restored:
            store.turns.put(*restored)
            _note_intake(store, restored, clock.now())
            set_flag(store, OLDEST, get_flag(store, OLDEST) or clock.now())
    return restored


def oldest_first(turns: Iterable[Turn]) -> list[Turn]:
    return sorted(turns, key=attrgetter("time", "number"))


def tombstone_id(what: str, name: str) -> str:
    return digest("forgotten", what, name)


def _not_forgotten(store: Store, turns: Iterable[Turn]) -> list[Turn]:
    until = {tombstone.id: tombstone.time for tombstone in store.table(TOMBSTONES).all()}

    def forgotten(turn: Turn) -> bool:
        names = tombstone_id("project", turn.project), tombstone_id("session", turn.session)
        return any("" < turn.time <= until.get(name, "") for name in names)

    return [turn for turn in turns if not (until and forgotten(turn))]


def _without_copies(arrived: list[Turn], near: list[Turn]) -> tuple[list[Turn], list[Turn]]:
    """The turns that are no copy of a stored one, and the stored turns that a fuller copy now replaces."""
    seen = Seen(near)
    said = {_place(turn): turn for turn in near}
    new, enriched = [], {}
    for turn in sorted(oldest_first(arrived), key=layer_of):
        twin = seen.twin(turn)
        if twin and layer_of(twin) > layer_of(turn) and twin.id not in enriched:
            enriched[twin.id] = replace(turn, id=twin.id)
        elif (twin is None or twin.id in enriched) and not _is_resent(turn, said):
            new.append(turn)
        seen.add(turn)
        said[_place(turn)] = turn
    return oldest_first(new), list(enriched.values())


def _neighbours(store: Store, arrived: Sequence[Turn]) -> list[Turn]:
    """The stored turns that could be copies of these. Indexing all of them would slow each live turn."""
    texts, sessions = {turn.text for turn in arrived}, {turn.session for turn in arrived}
    hours = {turn.time[:13] for turn in arrived}
    return [
        turn for turn in store.turns.all() if turn.session in sessions or turn.text in texts or turn.time[:13] in hours
    ]


def _place(turn: Turn, back: int = 0) -> tuple[str, str, int]:
    return turn.file, turn.session, turn.number - back


def _is_resent(turn: Turn, said: dict[tuple[str, str, int], Turn]) -> bool:
    """Whether the turn before, in its session, had the same words. Earlier re-sends were not stored, so leave a gap."""
    for gap in range(min(turn.number, _RESENDS)):
        if earlier := said.get(_place(turn, gap + 1)):
            return plain(earlier.text) == plain(turn.text) and is_resend(turn, earlier, reach=gap + 1)
    return False


def _note_intake(store: Store, arrived: list[Turn], now: str) -> None:
    by_project = defaultdict(list)
    for turn in arrived:
        by_project[turn.project].append(turn.id)
    store.table(INTAKES).put(
        *(Intake(id=fresh_id(), time=now, turns=tuple(ids), project=project) for project, ids in by_project.items())
    )


def _count_sessions(store: Store, near: list[Turn], new: list[Turn]) -> None:
    table = store.table(SESSIONS)
    by_session = defaultdict(list)
    for turn in oldest_first((*near, *new)):
        by_session[turn.session].append(turn)
    known = {session.id: session for session in table.many(by_session)}
    # A turn from within a known stretch may have been counted before, and lost with an older copy of the turns.
    beyond = (t for t in new if t.session not in known or not known[t.session].first <= t.time <= known[t.session].last)
    added = Counter(turn.session for turn in beyond)
    counted = []
    for name, turns in by_session.items():
        first, last = turns[0], turns[-1]
        old = known.get(name) or Session(id=name, agent=first.agent, project=first.project, first=first.time)
        total = max(old.turns + added[name], len(turns))
        if total != old.turns:
            counted.append(replace(old, first=min(old.first, first.time), last=max(old.last, last.time), turns=total))
    table.put(*counted)
