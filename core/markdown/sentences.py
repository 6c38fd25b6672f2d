"""Splitting a line of Markdown into its sentences."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

_END = re.compile(
    r"""`[^`]*` | \([^()]*\)(?![ ][A-Z]) | \b(?i:e\.g|i\.e|vs|cf|approx|incl|mrs?|dr)\. | \betc\.(?![ ][A-Z])
      | (?P<end>(?<=[^\s.!?])[.!?]+[*_"'”’)]*[ ] | [。！？]+[ ]?)""",
    re.VERBOSE,
)
_GOES_ON = re.compile(r"(?:[,:(]|\b(?:an?|the|and|or|not|of|in|on|at|to|by|for|from|with|than|use|is|are))$")


def line_breaks(source: str) -> Iterator[int]:
    """Where a new line, and no full stop, ends a sentence. The offsets count each run of blanks as one."""
    offset = ticks = 0
    for line, following in pairwise(source.split("\n")):
        words, first = " ".join(line.split()), following.lstrip()[:1]
        offset, ticks = offset + len(words) + 1, ticks + words.count("`")
        starts = first.isupper() or first == "*" or not (first.isascii() or first.isalpha())
        if not ticks % 2 and (starts or line.endswith("  ")) and not _GOES_ON.search(words[-8:]):
            yield offset


def sentence_spans(text: str, breaks: Iterable[int] = ()) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. Code spans, brackets and common abbreviations end none."""
    ends = sorted({*breaks, *(match.end() for match in _END.finditer(text) if match["end"])})
    spans = zip([0, *ends], [*ends, len(text)], strict=True)
    return [(start, start + len(text[start:end].rstrip())) for start, end in spans if text[start:end].strip()]
