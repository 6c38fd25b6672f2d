"""Scores and scales as people write them: `7`, `7,5`, `7/10`, `70 %`, `1 to 5`."""

import math
import re
import unicodedata

from ..rows import Unusable, quoted

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[-+]?\d{1,3})?"
_SCORE = re.compile(rf"({_NUMBER}) ?(?:(%)|(?:/|out of|of) ?({_NUMBER}))? ?(?:points?|pts|stars?)?")
_SCALE = re.compile(rf"(?:({_NUMBER}) ?(?:-|to|\.\.+) ?|/ ?|out of )?({_NUMBER})")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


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
