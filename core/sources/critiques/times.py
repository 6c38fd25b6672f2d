"""Times as people and programs write them. One that could mean two days is refused, not guessed."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ..rows import Unusable, quoted

YEARS = range(1990, 2100)
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_SHORT_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[年/.] ?(\d{1,2}) ?[月/.] ?(\d{1,2})日?")
# Only abbreviations with one meaning: CST, IST and BST each stand for several zones.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}


def day_comes_first(times: Iterable[str]) -> bool | None:
    """What a file's dates, such as 25/03/2026, show about their order; None if they show nothing, or both."""
    dates = [(int(found[1]), int(found[3])) for time in times if (found := _SHORT_DATE.search(time[:80]))]
    orders = {first > 12 for first, second in dates if (first > 12) != (second > 12)}
    return orders.pop() if len(orders) == 1 else None


def read_time(text: str, day_first: bool | None) -> datetime:
    """The moment, with no zone if none was written."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:80]).split()).strip("'=\"")
    with suppress(ValueError, ArithmeticError, OSError):
        moment = _from_number(plain) or _from_words(plain, day_first)
        if moment.year in YEARS and abs(moment.utcoffset() or timedelta()) < timedelta(days=1):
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

    text = _YEAR_FIRST.sub(r"\1-\2-\3 ", text, count=1)
    text = _SHORT_DATE.sub(lambda found: _iso_date(found, day_first), text, count=1)
    # dateutil reads GMT+2 the POSIX way, as two hours west. People and JavaScript mean east.
    text = re.sub(r"(?:GMT|UTC) ?([+-]\d[\d:]*)(?: \(.*)?", r" \1", text)
    zones = {name: hours * 3600 for name, hours in _ZONES.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", parser.UnknownTimezoneWarning)
        # dateutil fills in whatever is missing, so two different defaults show whether anything was.
        one, other = (
            parser.parse(text, default=datetime.fromisoformat(day), tzinfos=zones)
            for day in ("2000-01-01", "2004-03-03")
        )
    if one != other:
        raise ValueError(text)
    if one.tzinfo is None and (zone := re.search(r"\b[A-Z]{1,3}T$", text)):
        raise Unusable(f"has a time in the zone {zone[0]}, which is unknown or ambiguous. Write an offset, as +01:00.")
    return one


def _iso_date(found: re.Match[str], day_first: bool | None) -> str:
    first, second, year = int(found[1]), int(found[3]), int(found[4])
    if first > 12 or second > 12 or first == second:
        day_first = first > 12
    elif day_first is None and found[2] == ".":  # the countries that write dots put the day first
        day_first = True
    elif day_first is None:
        raise Unusable(
            f"has the date {quoted(found[0])}, and the file does not show whether the day or the month comes first. "
            "Write it as year-month-day."
        )
    day, month = (first, second) if day_first else (second, first)
    return f"{year if year > 99 else 2000 + year}-{month:02}-{day:02}"
