"""Critique files: feedback that evaluators and people hand in as CSV or JSON, read as turns.

A score or a time that could mean two things is reported and left out, never guessed.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatch
from functools import partial
from pathlib import Path, PurePath, PureWindowsPath

from .. import clock
from ..config import Config
from ..ids import digest
from ..labels import count
from ..logs.jsonl import TEXT_LIMIT, shorten
from ..model import Evaluation, Turn
from ..projects import project_of
from .rows import Fault, Fields, Row, Unusable, holds_rows, quoted, read_rows, tidied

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
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[-+]?\d{1,3})?"
_SCORE = re.compile(rf"({_NUMBER}) ?(?:(%)|(?:/|out of|of) ?({_NUMBER}))? ?(?:points?|pts|stars?)?")
_SCALE = re.compile(rf"(?:({_NUMBER}) ?(?:-|to|\.\.+) ?|/ ?|out of )?({_NUMBER})")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_YEARS = range(1990, 2100)
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_SHORT_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])")
# Only abbreviations with one meaning: CST, IST and BST each stand for several zones.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}


@dataclass(frozen=True, slots=True)
class CritiqueFile:
    """What was read from one file."""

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
    day_first = _day_comes_first(_written_time(row) for row in found if isinstance(row, Row))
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
            moment = _read_time(written, day_first)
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


def place_in_projects(turns: Sequence[Turn], known: Iterable[str], config: Config) -> CritiqueFile:
    """Give each critique the root of its project, and leave out those of excluded projects.

    A row may name a folder, or just the name of one of the `known` projects. A name that fits none, or several,
    becomes no project: taken as a path, it would send a rule to wherever saidonce happened to be started.
    """
    roots = sorted(set(known))
    files = {turn.project: turn.file for turn in turns if turn.origin == "evaluator" and turn.project}
    places: dict[str, str | None] = {}
    problems = []
    for written, file in files.items():
        matches = _matches(written, roots, config)
        if any(map(config.excludes, matches)) or (not matches and named_in_exclude(written, config)):
            places[written] = None
        elif len(matches) == 1:
            places[written] = matches[0]
        else:
            places[written] = ""
            problems.append(
                f"{file} names the project {quoted(written)}, which fits {'several' if matches else 'none'} of the "
                "projects here, so its critiques belong to no project. Write the folder's full path."
            )
    placed = [
        turn if project == turn.project else replace(turn, project=project)
        for turn in turns
        if (project := places.get(turn.project, turn.project)) is not None
    ]
    return CritiqueFile(tuple(placed), tuple(problems))


def _matches(written: str, roots: list[str], config: Config) -> list[str]:
    folder = config.places.expand(written)
    if folder.is_absolute() and len(written) < 1024 and "\0" not in written:
        return [project_of(str(folder))]
    return [root for root in roots if Path(root).name.casefold() == _last_part(written)]


def named_in_exclude(written: str, config: Config) -> bool:
    """An excluded project is never among the known ones, so its bare name has to be caught here."""
    names = [_last_part(pattern) for pattern in config.exclude]
    return any(fnmatch(_last_part(written), name) for name in names if name.strip("*"))


def _last_part(path: str) -> str:
    return PureWindowsPath(path).name.casefold()  # which splits at either kind of slash


def read_scale(text: str) -> str:
    """`10` or `1-5`. A scale in words, such as `pass/fail`, is kept as it is."""
    plain = _plain(text)
    if plain == "%":
        return "100"
    found = _SCALE.fullmatch(plain)
    return "-".join(f"{_number(end):g}" for end in found.groups() if end) if found else text


def read_score(text: str, scale: str) -> tuple[float, str]:
    """The score, and its scale: the given one (from `read_scale`), or the one that the score itself names."""
    found = _SCORE.fullmatch(_plain(text))
    if not found or not math.isfinite(score := _number(found[1])):
        raise Unusable(f"has the score {quoted(text)}, which is not a number. Write it as 7, 7.5, 7/10 or 70%.")
    if _THOUSANDS.fullmatch(found[1]):
        raise Unusable(
            f"has the score {quoted(text)}, whose comma may mark decimals or thousands. Use a point or none."
        )
    ends = _SCALE.fullmatch(scale)
    top = _number(ends[2]) if ends else None
    named = 100.0 if found[2] else _number(found[3]) if found[3] else None
    if found[2] and top == 1:  # a spreadsheet showing 0.7 as a percentage
        return round(score / 100, 10), scale
    if named is not None and top is not None and named != top:
        raise Unusable(f"has the score {quoted(text)}, but the scale {quoted(scale)}. Make the two agree.")
    if named is not None and top is None:
        top, scale = named, f"{named:g}"
    bottom = _number(ends[1]) if ends and ends[1] else -math.inf
    if top is not None and not min(bottom, top) <= score <= max(bottom, top):
        raise Unusable(f"has the score {quoted(text)}, which is off its scale, {quoted(scale)}. Correct one of them.")
    return score, scale


def _plain(text: str) -> str:
    """Without the typographic signs, wide digits and `'` or `="…"` guards that spreadsheets add."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:80]).lower().split())
    return re.sub("[−–—]", "-", plain).strip("'=\"")


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _day_comes_first(times: Iterable[str]) -> bool | None:
    """What a file's dates, such as 25/03/2026, show about their order; None if they show nothing, or both."""
    dates = [(int(found[1]), int(found[3])) for time in times if (found := _SHORT_DATE.search(time[:80]))]
    orders = {first > 12 for first, second in dates if (first > 12) != (second > 12)}
    return orders.pop() if len(orders) == 1 else None


def _read_time(text: str, day_first: bool | None) -> datetime:
    """The moment, with no zone if none was written."""
    plain = _plain(text).upper()
    with suppress(ValueError, ArithmeticError, OSError):
        moment = _from_number(plain) or _from_words(plain, day_first)
        if moment.year in _YEARS and abs(moment.utcoffset() or timedelta()) < timedelta(days=1):
            return moment
    raise Unusable(f"has the time {quoted(text)}, which is not a whole date. Write it as 2026-03-25 14:30.")


def _from_number(text: str) -> datetime | None:
    """A spreadsheet's count of days, or Unix time in seconds, milli-, micro- or nanoseconds."""
    found = re.fullmatch(r"(\d{5}|\d{10}(?:\d{3}){0,3})(?:[.,]\d+)?", text)
    if not found:
        return None
    number, digits = float(text.replace(",", ".")), len(found[1])
    if digits == 5:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    return datetime.fromtimestamp(number / 10 ** (digits - 10), UTC)


def _from_words(text: str, day_first: bool | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil import parser  # slow to import, and most files need none of it

    if short := _SHORT_DATE.search(text):
        first, second = int(short[1]), int(short[3])
        if day_first is None and short[2] != "." and first != second and max(first, second) <= 12:
            raise Unusable(
                f"has the date {quoted(short[0])}, and the file does not show whether the day or the month comes "
                "first. Write it as year-month-day."
            )
    # dateutil reads GMT+2 the POSIX way, as two hours west. People and JavaScript mean east.
    text = re.sub(r"(?:GMT|UTC) ?([+-]\d[\d:]*)(?: \(.*)?", r" \1", re.sub("[年月]", "/", text).replace("日", " "))
    parse = partial(parser.parse, text, dayfirst=bool(short) and day_first is not False, tzinfos=_zone_offset)
    # dateutil fills in whatever is missing, so two different defaults show whether anything was.
    one, other = (parse(default=datetime.fromisoformat(day)) for day in ("2000-01-01", "2004-03-03"))
    if one != other:
        raise ValueError(text)
    return one


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None and name not in _ZONES:
        raise Unusable(f"has a time in the zone {name}, which is unknown or ambiguous. Write an offset, as +01:00.")
    return _ZONES[name] * 3600 if name and offset is None else offset
