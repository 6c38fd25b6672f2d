"""What counts as one piece of evidence, for every distiller and for the store."""

from collections.abc import Iterable

from ..model import Critique


def one_a_turn(critiques: Iterable[Critique]) -> tuple[Critique, ...]:
    """Oldest first, keeping the first critique that is given for each turn."""
    kept: dict[str, Critique] = {}
    for critique in critiques:
        kept.setdefault(critique.turn, critique)
    return tuple(sorted(kept.values(), key=lambda critique: (critique.time, critique.number, critique.turn)))
