"""Splitting a line of Markdown into its sentences."""

import re

_END = re.compile(
    r"""`[^`]*` | \([^()]*\)(?![ ][A-Z]) | \b(?i:e\.g|i\.e|vs|cf|approx|incl|mrs?|dr)\. | \betc\.(?![ ][A-Z])
      | (?P<end>(?<=[^\s.!?])[.!?]+[*_"'”’)]*[ ] | [。！？]+[ ]?)""",
    re.VERBOSE,
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. Code spans, brackets and common abbreviations end none."""
    ends = [match.end() for match in _END.finditer(text) if match["end"]]
    spans = zip([0, *ends], [*ends, len(text)], strict=True)
    return [(start, start + len(text[start:end].rstrip())) for start, end in spans if text[start:end].strip()]
