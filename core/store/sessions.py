"""How much was read, session by session. These counts hold no words, so they outlive the turns."""

from dataclasses import dataclass, field

from ..model import Signal
from . import Store, TableSpec


@dataclass(frozen=True, slots=True, kw_only=True)
class Session:
    """One conversation with an agent, or one file of critiques."""

    id: str
    agent: str = ""
    project: str = ""
    first: str = ""
    """The time of its first turn."""
    last: str = ""
    turns: int = 0
    critiques: dict[str, Signal] = field(default_factory=dict)
    """The signal of each turn in which a distiller found a critique, by the turn's id."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Funnel:
    sessions: int
    turns: int
    critiques: int
    """Turns in which a critique was found."""
    proposals: int


SESSIONS = TableSpec("sessions", Session, "activity")


def sessions(store: Store) -> list[Session]:
    """Every session that was ever read and not forgotten."""
    return store.table(SESSIONS).all()


def count_funnel(store: Store) -> Funnel:
    """The totals since the store was made."""
    known = sessions(store)
    return Funnel(
        sessions=len(known),
        turns=sum(session.turns for session in known),
        critiques=sum(len(session.critiques) for session in known),
        proposals=len(store.proposals),
    )
