"""Rules that have expired, gone unused or come back after retirement, and files that are over their size limit."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from .. import clock
from ..config import Config
from ..ids import digest
from ..labels import count
from ..markdown.escaping import key_of
from ..markdown_files import read_bytes, why_unreadable
from ..memory.formats import shorten
from ..memory.loading import budget_of, passed_caps
from ..memory.locate import key_at
from ..proposals.history import history_of
from ..provenance.effect import Effects
from ..store import Store
from ..text.polarity import BAN_WORDS
from ..text.words import terms
from .findings import Finding, Statement, finding

STALE_DAYS = 180
STALE_SESSIONS = 30

_MOST_RETIRED = 3
"""Lines in one proposal, which must be few enough to judge."""
_DEADLINE = re.compile(r"\b(?:until|till|expires?(?: on)?|valid through)\s+(20\d\d-[01]\d-[0-3]\d)\b", re.IGNORECASE)
_PAST_TENSE = re.compile(r"\b(?:was|were|had|did)\b", re.IGNORECASE)
_GUARD = re.compile(rf"\b(?:{BAN_WORDS}|must|important|critical|secrets?|security)\b", re.IGNORECASE)


def find_expired(found: Sequence[Statement]) -> Iterator[Finding]:
    """Lines that hold until a date which has passed."""
    today = clock.now()[:10]
    for line in {each.line.id: each.line for each in reversed(found)}.values():
        dates = _DEADLINE.findall(line.text)
        if dates and max(dates) < today and not _PAST_TENSE.search(line.text):
            yield finding("stale", f'"{shorten(line.text, 120)}" held until {max(dates)}.', "retire", [line])


def find_returned(found: Sequence[Statement], store: Store) -> Iterator[Finding]:
    """Rules that saidonce wrote and then retired, and that are back in the same file, as after a checkout.

    Not hand-written ones: there the line may be the copy that was meant to stay.
    """
    retired = store.rules.where(status="retired")
    gone = {rule.id for rule in retired if all(each.time for each in rule.versions)}
    past = (change.before for decision in history_of(store).active for change in decision.changes)
    stood = {(each.file, key_at(each)) for rule in past if rule and rule.id in gone for each in rule.placements}
    for line in (each.line for each in found if stood and not each.line.rule):
        if (line.file, key_of(line.text)) in stood:
            yield finding("stale", f'"{shorten(line.text, 120)}" was retired, yet the file has it.', "retire", [line])


def find_unused(found: Sequence[Statement], store: Store) -> Iterator[Finding]:
    """Rules that many sessions have had no use for. Silence alone proves nothing: it may be the rule at work."""
    effects, limit = Effects(store), clock.days_ago(STALE_DAYS)
    rules = {rule.id: rule for rule in store.rules.all()}

    @cache
    def topics(project: str) -> list[set[str]]:
        turns = (turn for turn in store.turns.all() if turn.time > limit and project in ("", turn.project))
        return [set(terms(f"{turn.before[-300:]} {turn.text[:1000]}")) for turn in turns]

    for line in {each.line.rule: each.line for each in reversed(found) if each.line.rule and each.line.file}.values():
        rule, recalled = rules[line.rule], store.recalls.get(line.rule)
        times = [rule.created, *(each.time for each in rule.versions), *(each.time for each in rule.placements)]
        last = max([*times, *(each.time for each in effects.relapses(line)), recalled.last if recalled else ""])
        if last > limit or _GUARD.search(line.text):  # a safeguard earns its place on the one day that it is needed
            continue
        sessions = effects.sessions_since(line, last)
        own = set(terms(line.text))
        if sessions >= STALE_SESSIONS and not any(len(own & said) >= min(2, len(own)) for said in topics(line.project)):
            message = (
                f'"{shorten(line.text, 120)}" was not recalled or said again in {count(sessions, "session")} '
                f"since {last[:10]}, and no recent turn touches its subject."
            )
            yield finding("stale", message, "retire", [line])


def find_over_budget(
    config: Config, found: Sequence[Statement], files: Collection[str], needed: Collection[str]
) -> Iterator[Finding]:
    """Each file that passes a cap, with a few lines that it could spare. `needed` has the ids of those it cannot."""
    by_file = defaultdict(list)
    for each in found:
        by_file[each.line.file].append(each)
    for file in files:
        content = b"" if why_unreadable(Path(file)) else read_bytes(Path(file)) or b""
        effects = passed_caps(config, Path(file), content)
        if not effects:
            continue
        budget = budget_of(file, content)
        too_long = budget.lines > (budget.line_cap or budget.lines)
        size = f"{Path(file).name} has {count(budget.lines, 'line')} and {count(budget.size, 'byte')}."
        message = " ".join((size, *effects, "Move whole topics to notes or to rules with a path scope."))
        spare = [each.line for each in by_file[file] if each.line.id not in needed and _is_spare(each)]
        excess = budget.lines - (budget.line_cap or 0) if too_long else _MOST_RETIRED
        longest = sorted(spare, key=lambda line: -len(line.text))[: min(excess, _MOST_RETIRED)]
        remedy = finding("over-budget", message, "retire", longest).remedy if longest else None
        if remedy:
            why = f"{message} These are its longest lines that guard nothing and were never recalled or said again."
            remedy = replace(remedy, id=digest("audit", "over-budget", file, length=8), why=why)
        yield Finding(problem="over-budget", message=message, file=file, line=1, remedy=remedy)


def _is_spare(statement: Statement) -> bool:
    line = statement.line
    listed = statement.item is not None and statement.item.listed and line.form != "skill"
    return listed and statement.stands_alone and not _GUARD.search(line.text)
