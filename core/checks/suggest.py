"""Asking a model for checks on rules that exist already. For a new rule, the distiller asks while it words it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from .. import clock
from ..config import Config
from ..distill.model.prompting import framed, instructions
from ..distill.model.word import SuggestedCheck
from ..errors import InputError
from ..ids import digest
from ..llm import Client
from ..model import Check, MemoryLine, Proposal, Wordings
from ..proposals.queue import MODEL, save
from ..store import Store
from ..text.redact import redact

_AT_ONCE = 60
_LONGEST_RULE = 600


@dataclass(frozen=True, slots=True)
class _Answer:
    rule: int
    check: SuggestedCheck | None = None


@dataclass(frozen=True, slots=True)
class _Reply:
    checks: list[_Answer]


def suggest(config: Config, client: Client, lines: Sequence[MemoryLine]) -> dict[str, Check]:
    """One request. The checks that the model finds plain, by the id of their line. They only count."""
    if private := next((line for line in lines if line.project and not config.may_send(line.project)), None):
        raise InputError(f"The words of {private.project} are not sent to a model. Write the check yourself.")
    system = (files(__package__) / "suggest.txt").read_text(encoding="utf-8").replace("{check}", instructions("check"))
    listed = ([number, redact(line.section), redact(line.text)[:_LONGEST_RULE]] for number, line in enumerate(lines))
    answers = client.ask_for(_Reply, system, framed(rules=listed), purpose="check").checks
    return {
        lines[each.rule].id: check
        for each in answers
        if 0 <= each.rule < len(lines) and each.check and (check := each.check.as_check())
    }


def unchecked(config: Config, store: Store, memory: Sequence[MemoryLine]) -> list[MemoryLine]:
    """The lines that have no check and have been offered none, and that may be sent."""
    checked = {rule.id for rule in store.rules.all() if rule.check}
    lines = {line.id: line for line in memory if line.id not in checked and _offer_id(line) not in store.proposals}
    return [
        line for line in lines.values() if line.form != "skill" and (not line.project or config.may_send(line.project))
    ]


def propose_checks(config: Config, store: Store, client: Client, lines: Sequence[MemoryLine]) -> int:
    """Queue a proposal for each line for which the model has a check, and return their number."""
    queued = 0
    for start in range(0, len(lines), _AT_ONCE):
        batch = lines[start : start + _AT_ONCE]
        found = suggest(config, client, batch)
        save(store, *(_offer(line, found[line.id]) for line in batch if line.id in found))
        queued += len(found)
    return queued


def _offer(line: MemoryLine, check: Check) -> Proposal:
    return Proposal(
        id=_offer_id(line),
        wordings=Wordings(*[f"Check what agents do against this rule: {line.text}"] * 3),
        action="check",
        origin="replay",
        distiller=MODEL,
        scope=line.scope,
        project=line.project,
        subjects=(line,),
        created=clock.now(),
        check=check,
    )


def _offer_id(line: MemoryLine) -> str:
    return digest("check", line.id, length=8)
