"""A critique file's rows as turns."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePath

from ... import clock
from ...model import Evaluation, Turn
from ...names import count, digest
from ..records import TEXT_LIMIT, shorten
from ..rows import Fault, Fields, Row, Unusable, holds_rows, read_rows, tidied
from .scores import read_scale, read_score
from .times import day_comes_first, read_time

AGENT = "critiques"
"""What stands in `Turn.agent`, and so what `--source` calls these files."""
CONTEXT_LIMIT = 2000
"""How many characters are kept of a task, from its start, and of a response, from its end."""
MAX_PROBLEMS = 20

_SHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_FIELDS = Fields(
    {
        "critique": ("critique", "critiquetext"),
        "task": ("task", "prompt"),
        "response": ("response", "output", "answer"),
        "score": ("score", "rating"),
        "scale": ("scale", "maxscore", "outof"),
        "evaluator": ("evaluator", "reviewer", "judge"),
        "time": ("time", "timestamp", "datetime", "createdat"),
        "date": ("date",),  # apart, because it may stand beside a time of day
        "project": ("project", "repository", "repo"),
    },
    needed=("critique",),
)
_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")
_NOTHING = frozenset({"", "-", "--", "–", "—", "?", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "\\n"})


@dataclass(frozen=True, slots=True)
class CritiqueFile:
    turns: tuple[Turn, ...] = ()
    problems: tuple[str, ...] = ()
    """Whole sentences. Each names the file, the row, the cause and the cure."""


def looks_like_critiques(head: bytes, name: str) -> bool:
    """Whether a file that starts with `head` is meant as critiques. Any sheet is, so that a bad one gets a message.

    Rule out logs first: a tool's input in one may have a `critique` key too.
    """
    return PurePath(name).suffix.lower() in _SHEETS or holds_rows(head, _FIELDS)


def read_critiques(content: bytes, name: str) -> CritiqueFile:
    """Read JSONL, JSON, CSV or TSV, known by content. Bad input raises nothing: it becomes `problems`.

    A turn's id comes from what its row says, so a critique counts once in whichever file or format it comes.
    Its `project` is as the row wrote it: pass the turns through `place_in_projects` before storing them.
    """
    try:
        found = read_rows(content, _FIELDS)
    except Unusable as error:
        return CritiqueFile(problems=(f"{name} {error}",))
    day_first = day_comes_first(_written_time(row) for row in found if isinstance(row, Row))
    turns: dict[str, Turn] = {}
    faults: list[Fault] = []
    for row in found:
        for result in _read_row(row, name, len(turns) + 1, day_first) if isinstance(row, Row) else [row]:
            if isinstance(result, Turn):
                turns.setdefault(result.id, result)
            else:
                faults.append(result)
    if not turns and not faults:
        faults.append(Fault("", "holds no critiques. Add a row with a `critique`."))
    return CritiqueFile(tuple(turns.values()), _sentences(faults, name))


def _read_row(row: Row, name: str, number: int, day_first: bool | None) -> Iterator[Turn | Fault]:
    """A score or a time that cannot be read costs only itself: the lesson is in the words."""
    text, task, response = (tidied(row.cells.get(field, "")) for field in ("critique", "task", "response"))
    if text.lower() in _NOTHING:
        yield Fault(row.where, "has an empty `critique`. Fill it in or remove the row.", skipped=True)
        return
    evaluator, project = tidied(_value(row, "evaluator")), tidied(_value(row, "project"))
    score, scale, moment = None, read_scale(tidied(_value(row, "scale"))), None
    try:
        if written := _value(row, "score"):
            score, scale = read_score(written, scale)
    except Unusable as error:
        yield Fault(row.where, f"{error} The critique was kept without a score.")
    try:
        if written := _written_time(row):
            moment = read_time(written, day_first)
            moment = moment.replace(tzinfo=moment.tzinfo or UTC) if "zone" in row.cells else moment
    except Unusable as error:
        yield Fault(row.where, f"{error} The critique was kept without a time.")
    work = [_folded(part) for part in (task, response, project)]
    key = digest(AGENT, _folded(text), _folded(evaluator), _minute(moment), *work)
    yield Turn(
        id=key,
        text=shorten(text, TEXT_LIMIT),
        before=response[-CONTEXT_LIMIT:],
        agent=AGENT,
        project=project,
        # Critiques of one piece of work are one occasion, as the turns of one session are.
        session=digest(*work) if task or response else key,
        record=key,
        time=clock.stamp(moment) if moment else "",
        channel="critique",
        file=name,
        number=number,
        origin="evaluator",
        evaluation=Evaluation(evaluator=evaluator, task=task[:CONTEXT_LIMIT], score=score, scale=scale),
    )


def _value(row: Row, field: str) -> str:
    value = row.cells.get(field, "")
    return "" if value.lower() in _NOTHING else value


def _written_time(row: Row) -> str:
    date, time = _value(row, "date"), _value(row, "time")
    return f"{date} {time}".strip() if re.match(r"\d\d?:\d\d|$", time) else time


def _folded(text: str) -> str:
    """Text as an id sees it: without what a spreadsheet's autocorrect changes."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT).split()).rstrip(".")


def _minute(moment: datetime | None) -> str:
    """The time as an id sees it: without the seconds that spreadsheets drop, and free of this machine's zone."""
    if moment is None:
        return ""
    return f"{moment.astimezone(UTC) if moment.tzinfo else moment:%Y-%m-%d %H:%M}"


def _sentences(faults: list[Fault], name: str) -> tuple[str, ...]:
    sentences = [fault.sentence(name) for fault in faults[:MAX_PROBLEMS]]
    if more := len(faults) - len(sentences):
        sentences.append(f"{name} has {count(more, 'more problem')}. Mend those above to see the rest.")
    return tuple(sentence.encode(errors="replace").decode() for sentence in sentences)
