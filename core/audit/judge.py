"""Asking a model whether related lines of memory say the same or the opposite.

Each answer is stored under a digest of the two lines, so no pair is paid for twice and the table holds no words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Literal

from ..config import Config
from ..distill.model.prompting import framed
from ..errors import ModelError
from ..ids import digest
from ..labels import count
from ..store import Store, TableSpec
from ..text.redact import redact
from ..text.similarity import Relation
from .findings import Statement
from .pairs import Pair, related_pairs

MOST_PAIRS = 400
"""New pairs that one audit asks about. The next audit goes on with the rest."""
_BATCH = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Judgement:
    id: str
    relation: Relation


JUDGEMENTS = TableSpec("audit_judgements", Judgement, "activity")


@dataclass(frozen=True, slots=True)
class _Fault:
    pair: int
    relation: Literal["same", "opposite"]


@dataclass(frozen=True, slots=True)
class _Reply:
    faults: list[_Fault]


@dataclass(frozen=True, slots=True)
class Judged:
    faults: Sequence[tuple[Pair, Relation]]
    """The pairs that a model has found the same or opposite, in this audit or an earlier one."""
    asked: int = 0
    shortfall: str = ""
    """A sentence on the pairs that are still to be asked about, and why."""


def judge(config: Config, store: Store, found: Sequence[Statement]) -> Judged:
    """Ask about the pairs that are new, if the user has agreed to a model. A fault or a cap ends the asking only."""
    table = store.table(JUDGEMENTS)
    if config.distiller == "offline" and not len(table):
        return Judged([])
    pairs = related_pairs(found)
    ids = [_id_of(pair) for pair in pairs]
    new = {name: pair for name, pair in zip(ids, pairs, strict=True) if name not in table and _may_send(config, pair)}
    asked, shortfall = _ask(config, store, list(new.items())) if new and config.distiller != "offline" else (0, "")
    answers = ((pair, table.get(name)) for name, pair in zip(ids, pairs, strict=True))
    faults = [(pair, answer.relation) for pair, answer in answers if answer and answer.relation != "unrelated"]
    return Judged(faults, asked, shortfall)


def _ask(config: Config, store: Store, new: Sequence[tuple[str, Pair]]) -> tuple[int, str]:
    from ..llm import open_client

    instructions = files(__package__).joinpath("pairs.txt").read_text("utf-8").strip()
    asked, reason = 0, "Run the audit again to go on."
    try:
        client = open_client(config, store)
        for start in range(0, min(len(new), MOST_PAIRS), _BATCH):
            batch = dict(enumerate(new[start : start + _BATCH], 1))
            prompt = framed(pairs=([n, _shown(pair.first), _shown(pair.second)] for n, (_, pair) in batch.items()))
            reply = client.ask_for(_Reply, instructions, prompt, purpose="audit", max_tokens=4000)
            said: dict[int, Relation] = {fault.pair: fault.relation for fault in reply.faults}
            answers = (Judgement(id=name, relation=said.get(n, "unrelated")) for n, (name, _) in batch.items())
            store.table(JUDGEMENTS).put(*answers)
            asked += len(batch)
    except ModelError as error:
        reason = str(error)
    left = len(new) - asked
    return asked, f"The model has not judged {count(left, 'related pair')} of lines. {reason}" if left else ""


def _may_send(config: Config, pair: Pair) -> bool:
    return all(config.may_send(each.line.project) for each in (pair.first, pair.second) if each.line.project)


def _shown(statement: Statement) -> list[str]:
    """Where a line holds, and its text. No path outside the project is named."""
    line = statement.line
    inside = line.project and Path(line.file).is_relative_to(line.project)
    file = Path(line.file).relative_to(line.project).as_posix() if inside else "project" if line.project else "user"
    scope = line.scope if line.scope.startswith("path:") else ""
    place = " > ".join(filter(None, (file, scope, *statement.headings, redact(statement.lead)[-160:])))
    return [redact(place), redact(line.text)]


def _id_of(pair: Pair) -> str:
    """It changes when either line is reworded, or put under other words."""
    sides = (digest(each.line.text, *each.headings, each.lead, each.line.scope) for each in (pair.first, pair.second))
    return digest(*sorted(sides))
