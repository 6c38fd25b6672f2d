"""Turns on which a reader has failed. They stay unread, and one reader is paid for them only a few times."""

from collections.abc import Iterable

from ...model import Critique, Turn
from ...names import digest
from ..protocol import Noted
from .board import MISSED, NAME, Board

TRIES = 3


class Misses:
    """Each is kept as a note with no quote, so that it is forgotten and expires with its turn."""

    def __init__(self, board: Board, reader: str) -> None:
        self._board = board
        self._reader = reader

    def of(self, turn: Turn) -> int:
        note = self._board.notes.get(self._id(turn))
        return int(note.group.removeprefix(MISSED)) if note else 0

    def worth_sending(self) -> list[Turn]:
        return [turn for turn in self._board.unread.values() if self.of(turn) < TRIES]

    def one_more(self, turns: Iterable[Turn]) -> tuple[Noted, ...]:
        return tuple(
            Noted(
                id=self._id(turn), distiller=NAME, critique=Critique.of(turn, ""), group=f"{MISSED}{self.of(turn) + 1}"
            )
            for turn in turns
        )

    def _id(self, turn: Turn) -> str:
        return digest(MISSED, self._reader, turn.id)
