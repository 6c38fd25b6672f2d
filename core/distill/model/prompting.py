"""Building prompts: loading the instructions, framing other people's text as data, and trimming it to size."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, groupby, zip_longest
from typing import TypeVar

from ...model import Correction
from ...text.redact import redact
from ...text.similarity import best_matches

T = TypeVar("T")


GAP = "[…]"
SHORT_TURN = 600
"""Characters. A turn up to this long is sent whole."""
LONGEST_TURN = 2400
PASTE_LINES = 6
CORRECTIONS_SHOWN = 6


@cache
def instructions(name: str) -> str:
    """The text of `prompts/NAME.txt`. A line `$other` in it stands for the text of that file."""
    text = (files(__package__) / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()
    return re.sub(r"^\$(\w+)$", lambda shared: instructions(shared[1]), text, flags=re.MULTILINE)


def line(record: object) -> str:
    """One line of JSON. Text in it can neither start a record nor close a frame."""
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":")).replace("</", "<\\/")
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", " ", text)


def framed(**blocks: Iterable[object]) -> str:
    """Each block of records between tags of its name, leaving out the empty ones. The last word is ours."""
    bodies = {name: "\n".join(map(line, records)) for name, records in blocks.items()}
    frames = [f"<{name}>\n{body}\n</{name}>" for name, body in bodies.items() if body]
    return "\n\n".join([*frames, instructions("closing")])


def clip(text: str, limit: int) -> str:
    """On one line, keeping both ends: people say what they want before a paste or after it."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit * 3 // 5]} {GAP} {text[-limit * 2 // 5 :]}"


def ending(text: str, limit: int) -> str:
    """On one line, from the start of a word if there is one."""
    text = " ".join(text.split())
    return text if len(text) <= limit else re.sub(r"^\S{0,20} ", "", text[-limit:])


def trim_turn(text: str) -> str:
    """A long turn without the middles of its pastes, so that prose between two of them survives."""
    if len(text) > SHORT_TURN:
        kept = []
        for is_prose, run in groupby(filter(str.strip, text.splitlines()), _is_prose):
            lines = list(run)
            kept += lines if is_prose or len(lines) < PASTE_LINES else [*lines[:2], GAP, lines[-1]]
        text = "\n".join(kept)
    return clip(text, LONGEST_TURN)


def _is_prose(text: str) -> bool:
    letters = sum(character.isalpha() or character in " ,'" for character in text)
    return not text.startswith(("    ", "\t")) and letters >= 0.85 * len(text)


def numbered(keys: Iterable[str]) -> dict[str, int]:
    """Small numbers to send in place of long or private ids."""
    return {key: number for number, key in enumerate(dict.fromkeys(keys), 1)}


def shortlist(queries: Sequence[str], items: Sequence[T], text: Callable[[T], str], limit: int) -> list[T]:
    """The items that a prompt has room for: all of a few, else those nearest to each query, best first."""
    limit = min(limit, 20 + 5 * len(queries))
    if len(items) <= limit:
        return list(items)
    each = max(3, limit // max(1, len(queries)))
    matches = best_matches(queries, [text(item) for item in items], limit=each, floor=0.0)
    # Every query's best match comes before any query's second best.
    ranks = (sorted(filter(None, rank), key=lambda match: -match.score) for rank in zip_longest(*matches))
    return [items[index] for index in list(dict.fromkeys(match.index for match in chain(*ranks)))[:limit]]


def correction_records(corrections: Sequence[Correction]) -> list[list[str]]:
    """The reviewer's latest corrections, as [what, rule, quote]. Two quotes of each show the line that they drew."""
    return [
        [each.what, clip(redact(each.text), 160), clip(quote.quote, 160)]
        for each in corrections[-CORRECTIONS_SHOWN:]
        for quote in each.quotes[-2:]
    ]
