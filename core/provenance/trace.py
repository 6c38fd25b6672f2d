"""From a line of memory back to the words, the proposals and the decisions behind it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from .. import clock
from ..check_language import describe
from ..checks.results import Tally, tallies
from ..config import Config, Places
from ..errors import NotFoundError
from ..labels import count, reach
from ..markdown.outline import parse
from ..markdown_files import exists, identity, read_text, why_unreadable
from ..memory.formats import INDEX, WHOLE_FILE, text_for
from ..memory.single_rule_files import linked_entries
from ..model import Choice, Critique, Decision, MemoryLine, Proposal, Rule, Verb, Version
from ..projects import checkout_of
from ..proposals.history import history_of
from ..review import Review
from ..review.review import resolve_id
from ..store import Store
from .effect import Effect, Effects
from .listing import Row, RowStatus, rows_in_store

_HITS_TOLD = 3
_PLACE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """A decision, as far as it concerns one rule."""

    verb: Verb
    time: str
    by: str
    choice: Choice | None = None
    rewritten: bool = False
    reason: str = ""
    undone: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    file: str
    line: int
    section: str
    text: str
    edited: bool
    """Someone has changed the words by hand since they were written."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Provenance:
    id: str
    text: str
    status: RowStatus
    by_hand: bool
    """It began as a line that someone wrote in a file, whatever was done to it here since."""
    scope: str
    project: str
    places: tuple[Place, ...]
    proposals: tuple[Proposal, ...]
    """They hold the quotes, the wordings that were offered and the distiller's name."""
    decisions: tuple[Step, ...]
    versions: tuple[Version, ...]
    relapses: tuple[Critique, ...]
    recalls: int
    effect: Effect
    check: Tally | None = None
    """Its check, and what that found in agents' tool calls."""


class Tracer:
    """Finds the provenance of rows. Making one reads the store, so keep it for many rows."""

    def __init__(self, store: Store, rows: Iterable[Row]) -> None:
        self._store = store
        self._effects = Effects(store)
        self._tallies = tallies(store)
        self._active = {decision.id for decision in history_of(store).active}
        self._rows: defaultdict[str, list[Row]] = defaultdict(list)
        for row in rows:
            self._rows[row.line.id].append(row)
        self._log = [decision for decision in self._store.decisions.all() if not decision.concerns]
        self._mentions: defaultdict[str, set[int]] = defaultdict(set)
        for number, decision in enumerate(self._log):
            names = [change.after.id for change in decision.changes if change.after]
            for name in (*names, *(f"proposal {verdict.proposal}" for verdict in decision.verdicts)):
                self._mentions[name].add(number)

    @classmethod
    def of(cls, review: Review, rows: Iterable[Row]) -> "Tracer":
        return cls(review.store, rows)

    def trace(self, row: Row) -> Provenance:
        line, rule = row.line, row.rule
        proposals = rule.proposals if rule else ()
        names = [line.rule, *(f"proposal {each}" for each in proposals)]
        numbers = sorted({number for name in names for number in self._mentions.get(name, ())})
        return Provenance(
            id=line.id,
            text=rule.text if rule else line.text,
            status=row.status,
            by_hand=rule is None or any(not version.time for version in rule.versions),
            scope=line.scope,
            project=line.project,
            places=tuple(_place(each.line, rule) for each in self._rows[line.id] if each.line.file),
            proposals=tuple(self._store.proposals.many(proposals)),
            decisions=tuple(self._step(self._log[number], proposals) for number in numbers),
            versions=rule.versions if rule else (),
            relapses=tuple(self._effects.relapses(line)),
            recalls=row.recalls,
            effect=row.effect,
            check=self._tallies.get(line.rule),
        )

    def _step(self, decision: Decision, proposals: Sequence[str]) -> Step:
        verdict = next((each for each in decision.verdicts if each.proposal in proposals), None)
        return Step(
            verb=decision.verb,
            time=decision.time,
            by=decision.by,
            choice=verdict.choice if verdict else None,
            rewritten=bool(verdict and verdict.rewritten),
            reason=verdict.reason if verdict else "",
            undone=decision.id not in self._active,
        )


def why(review: Review, name: str, also: Iterable[str] = ()) -> Provenance:
    """Trace `FILE:LINE`, or the start of the id of a rule, a hand-written line or an accepted proposal."""
    rows, row = _find(review.config, review.store, name, also)
    return Tracer.of(review, rows).trace(row)


def line_named(review: Review, name: str, also: Iterable[str] = ()) -> MemoryLine:
    """The line of memory that `name` stands for, as in `why`."""
    return _find(review.config, review.store, name, also)[1].line


def _find(config: Config, store: Store, name: str, also: Iterable[str]) -> tuple[list[Row], Row]:
    place = file_and_line(config.places, name)
    rows = rows_in_store(config, store, [*also, checkout_of(place[0].parent)] if place else also)
    return rows, _row_at(rows, *place) if place else _row_with_id(rows, name)


def file_and_line(places: Places, name: str) -> tuple[Path, int] | None:
    """Read `FILE:LINE`. None if `name` has another shape."""
    if not (place := _PLACE.fullmatch(name)):
        return None
    file = places.expand(place[1]).absolute()
    if not exists(file):
        raise NotFoundError(f"There is no file {place[1]}. Give a memory file and a line, such as CLAUDE.md:12.")
    return file, int(place[2])


def _row_with_id(rows: Sequence[Row], name: str) -> Row:
    if not re.fullmatch(r"\w*", name):
        raise NotFoundError(f"`{name}` is no id. To name a line of a file, add its number, such as CLAUDE.md:12.")
    named = {row.line.id: row for row in reversed(rows)}
    if not any(key.startswith(name) for key in named):
        named = {proposal: row for row in reversed(rows) if row.rule for proposal in row.rule.proposals}
    return named[resolve_id(name, named, "rule", "rules --all")]


def _row_at(rows: Sequence[Row], file: Path, number: int) -> Row:
    if reason := why_unreadable(file):
        raise NotFoundError(f"{file} {reason}")
    held = _rows_in(rows, file)
    outline = parse(read_text(file))
    if not 1 <= number <= len(outline.lines):
        raise NotFoundError(f"{file} has no line {number}: it has {count(len(outline.lines), 'line')}.")
    if held and held[0].line.form in WHOLE_FILE:
        return held[0]
    item = next((item for item in outline.items if item.start < number <= item.end), None)
    found = [row for row in held if item and row.line.line == item.start + 1]
    if item and file.name == INDEX:
        found += [row for entry in linked_entries(item.text) for row in _rows_in(rows, file.with_name(entry))]
    if found:
        return found[0]
    if not held:
        raise NotFoundError(f"{file} holds no rule that an agent loads. `saidonce rules --all` lists those that do.")
    nearest = min(held, key=lambda row: abs(row.line.line - number))
    raise NotFoundError(f"Line {number} of {file} is not a rule. The nearest is on line {nearest.line.line}.")


def _rows_in(rows: Sequence[Row], file: Path) -> list[Row]:
    wanted = identity(file)
    names = {name for name in {row.line.file for row in rows} if name and identity(Path(name)) == wanted}
    return [row for row in rows if row.line.file in names]


def _place(line: MemoryLine, rule: Rule | None) -> Place:
    ours = [line.text]
    if rule:
        ours = [rule.text, *(each.text for each in rule.placements), *(text_for(rule, each) for each in rule.targets)]
    return Place(file=line.file, line=line.line, section=line.section, text=line.text, edited=line.text not in ours)


_DONE = {
    "accept": "accepted", "reject": "rejected", "skip": "skipped", "add": "added", "edit": "reworded", "move": "moved",
    "merge": "merged", "retire": "retired", "restore": "restored", "apply": "written", "check": "check changed",
}  # fmt: skip
_STATUS = {
    "applied": "It is applied.",
    "approved": "It is approved, and waits to be written.",
    "retiring": "It is to be retired, but a file may still hold it.",
    "retired": "It is retired.",
    "missing": "It was written, but no file has its words now.",
    "by-hand": "It was written by hand or by an agent, so there is no proposal or decision behind it.",
}


@dataclass(frozen=True, slots=True)
class Chapter:
    title: str
    lines: tuple[str, ...]


def story(provenance: Provenance, places: Places) -> list[Chapter]:
    """Provenance as titled groups of plain, unescaped sentences, for commands and the app alike."""
    relapsed = {critique.turn for critique in provenance.relapses}
    quotes = {each.turn: each for proposal in provenance.proposals for each in proposal.evidence}
    versions = enumerate(provenance.versions if len(provenance.versions) > 1 else (), 1)
    recalled = [f"Agents recalled it {count(provenance.recalls, 'time')}."] if provenance.recalls else []
    chapters = {
        f"Rule {provenance.id}": _heading(provenance, places),
        "Check": _checked(provenance.check) if provenance.check else (),
        "Quotes": [line for each in quotes.values() if each.turn not in relapsed for line in _quoted(each)],
        "Wordings offered": [line for proposal in provenance.proposals for line in _offer(proposal)],
        "Decisions": map(describe_step, provenance.decisions),
        "Versions": [f"{number}. {each.text} ({day_of(each.time) or 'by hand'})" for number, each in versions],
        "Relapses": [line for each in provenance.relapses for line in _quoted(each)],
        "Did it work?": [provenance.effect.sentence, *recalled],
    }
    return [chapter for title, lines in chapters.items() if (chapter := Chapter(title, tuple(lines))).lines]


def source_of(critique: Critique) -> str:
    """`shop, session 7f3a19c2, turn 14, 2026-03-12`."""
    parts = [
        "" if critique.origin == "human" else critique.origin,
        PurePath(critique.project).name,
        f"session {critique.session[:8]}" if critique.session and not critique.is_review_comment else "",
        f"turn {critique.number}" if critique.number else "",
        day_of(critique.time),
        *((critique.evaluation.label, critique.evaluation.link) if critique.evaluation else ()),
    ]
    return ", ".join(filter(None, parts))


def describe_step(step: Step) -> str:
    parts = [f"{_local(step.time, '%Y-%m-%d %H:%M')} {_DONE[step.verb]}" + (step.by and f" by {step.by}")]
    if step.choice:
        parts.append(f"wording {step.choice.upper()}" + (", rewritten" if step.rewritten else ""))
    elif step.verb == "accept":
        parts.append("in their own words")
    return ", ".join(parts) + (step.reason and f": {step.reason}") + (" (undone)" if step.undone else "")


def day_of(time: str) -> str:
    return _local(time, "%Y-%m-%d")


def _local(time: str, spelling: str) -> str:
    return time and clock.parse(time).astimezone().strftime(spelling)


def _heading(provenance: Provenance, places: Places) -> Iterator[str]:
    yield provenance.text
    began = " It began as a line written by hand." if provenance.by_hand and provenance.status != "by-hand" else ""
    yield f"{_STATUS[provenance.status]}{began} It is for {reach(provenance.scope, provenance.project)}."
    for place in provenance.places:
        yield f"{places.shorten(place.file)}:{place.line}" + (place.section and f", under {place.section}")
        if place.edited:
            yield f"  edited by hand to: {place.text}"


def _checked(tally: Tally) -> Iterator[str]:
    yield f"{describe(tally.check)}." + (" This waits to be applied." if tally.waiting else "")
    yield f"{tally.label.capitalize()}."
    for hit in tally.hits[: -_HITS_TOLD - 1 : -1]:
        where = ", ".join(filter(None, [PurePath(hit.project).name, day_of(hit.time), hit.remark]))
        yield f"  {' '.join(hit.call.split())[:120]} ({where})"


def _quoted(critique: Critique) -> Iterator[str]:
    yield source_of(critique)
    if critique.evaluation and critique.evaluation.task:
        yield f"  task: {' '.join(critique.evaluation.task.split())}"
    if critique.before:
        yield f"  agent: {' '.join(critique.before.split())}"
    yield f"  {'you' if critique.origin == 'human' else 'said'}: {' '.join(critique.quote.split())}"


def _offer(proposal: Proposal) -> Iterator[str]:
    maker = f"the {proposal.distiller} distiller" if proposal.origin in ("human", "evaluator") else proposal.origin
    yield f"Proposal {proposal.id} ({proposal.action}), from {maker}"
    wordings = proposal.wordings
    yield from (f"  A {wordings.a}", f"  B {wordings.b}", f"  C {wordings.c}")
    if proposal.why:
        yield f"  Why: {proposal.why}"
