"""What every distiller is given (`Job`) and gives back (`Findings`). A distiller turns turns into proposals."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..model import Correction, Critique, MemoryLine, Proposal, Turn, Verdict

STANDING_ORDER = 2.0
"""The strength of a critique which says that it holds from now on."""

FIRST_ROUND = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class Noted:
    """A critique as one distiller noted it, whether or not it backs a proposal yet."""

    id: str
    """A digest of the distiller, the turn and the quote."""
    distiller: str
    critique: Critique
    gist: str = ""
    """The lesson in a few English words, if the distiller can say."""
    score: float = 0.0
    """How sure the distiller is that this teaches something, from 0 to 1."""
    routine: bool = False
    """It asks for a chore, which may become a skill, and finds no fault with the agent."""
    group: str = ""
    """The distiller's own mark, such as the proposal that it joined, or that it was tried and waits."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """All that a distiller may know. It touches no store: it yields `Findings`, and the caller keeps them."""

    unread: Sequence[Turn]
    """The turns that this distiller has not read, oldest first, with re-sent ones left out."""
    history: Callable[[], Sequence[Turn]] = tuple
    """Every stored turn, unread ones too, oldest first."""
    noted: Sequence[Noted] = ()
    """What this distiller noted in earlier runs."""
    proposals: Sequence[Proposal] = ()
    """Every proposal, of any distiller."""
    decided: frozenset[str] = frozenset()
    """The proposals that the reviewer has judged. They still gather evidence."""
    memory: Sequence[MemoryLine] = ()
    rewrites: Sequence[Verdict] = ()
    rejections: Sequence[Verdict] = ()
    corrections: Sequence[Correction] = ()
    """How the reviewer has regrouped quotes, oldest first. The caller enforces them; a model can learn from them."""
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    """One step of progress. It is stored before the next is asked for, so an interrupted run resumes."""

    read: tuple[str, ...] = ()
    """The ids of turns that need no reading again."""
    noted: tuple[Noted, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    """New or grown, each with all its evidence. One that shares most of its quotes with a stored proposal takes
    that one's id. One with the relation `ignored` names its line in `subjects`, and its critiques are relapses."""
    withdrawn: tuple[str, ...] = ()
    """This distiller's undecided proposals that are to leave the queue."""
    relapses: tuple[tuple[str, Critique], ...] = ()
    """Critiques that repeat what memory says, each with the id of the line, whether or not they make a proposal."""


class Distiller(Protocol):
    @property
    def name(self) -> str: ...

    def warm_up(self, job: Job) -> None:
        """Do the slow loading now, so that a watcher answers its first turn at once. It sends nothing."""

    def distil(self, job: Job) -> Iterator[Findings]:
        """Raises `ModelError` after yielding all that it has been paid for."""
        ...


def rounds(turns: Sequence[Turn]) -> list[Sequence[Turn]]:
    """The parts of a backlog that a model reads, groups and words one after the other; `turns` are oldest first.

    The newest come first, so that review can start while the rest is read.
    """
    if len(turns) <= FIRST_ROUND * 3 // 2:
        return [turns]
    return [turns[-FIRST_ROUND:], turns[:-FIRST_ROUND]]


def one_a_turn(critiques: Iterable[Critique]) -> tuple[Critique, ...]:
    """A turn counts once as evidence: keep the first critique given for each, and sort them oldest first."""
    kept: dict[str, Critique] = {}
    for critique in critiques:
        kept.setdefault(critique.turn, critique)
    return tuple(sorted(kept.values(), key=lambda critique: (critique.time, critique.number, critique.turn)))
