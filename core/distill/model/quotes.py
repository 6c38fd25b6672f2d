"""Finding a model's quote in its turn, so that what is stored is what the human typed."""

import re
import unicodedata

_MARKS = frozenset("'\"`‘’‚“”„«»´\\")
_DASHES = str.maketrans("–—‑", "---")
_GAPS = re.compile(r"\[?(?:…|\.\.\.)\]?")
SHORTEST_PIECE = 12


def find_quote(quote: str, text: str) -> str | None:
    """The span of `text` that the quote copies, give or take spacing, quote marks, case and a closing stop.

    Of a quote with an ellipsis in it, the longest piece counts.
    """
    quote = quote.strip()
    if not any(character.isalnum() for character in quote):
        return None
    if quote in text:
        return quote
    plain, places = _plain(text)
    piece = max(_GAPS.split(quote), key=len)
    for attempt in (quote, quote.rstrip(".!?,;。"), piece if len(piece) >= SHORTEST_PIECE else ""):
        wanted, _ = _plain(attempt)
        if wanted and (start := plain.find(wanted)) >= 0:
            return _with_marks(text, places[start], places[start + len(wanted) - 1] + 1)
    return None


def _plain(text: str) -> tuple[str, list[int]]:
    """The characters that matter, and where each stands in the text."""
    pairs = [
        (part, place)
        for place, character in enumerate(text)
        if not character.isspace() and character not in _MARKS
        for part in unicodedata.normalize("NFKD", character).casefold().translate(_DASHES)
    ]
    return "".join(part for part, _ in pairs), [place for _, place in pairs]


def _with_marks(text: str, start: int, end: int) -> str:
    """Take in the quote marks at the edges, so that a pair is not left half open."""
    while start and text[start - 1] in _MARKS:
        start -= 1
    while end < len(text) and text[end] in _MARKS:
        end += 1
    return text[start:end]
