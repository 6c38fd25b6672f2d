"""Rows of JSON and JSONL files. Both are read as a run of values, so a file's extension does not matter."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .rows import Fault, Row, fields_among, listed

MAX_DEPTH = 6
MAX_FAULTS = 1000
# Numbers stay as they were written, like the cells of a table. Line breaks typed inside a string are let through.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=lambda _: None)
_BETWEEN = re.compile(r"(?:[\s,\]}\x1e]++|(?://|#)[^\n]*+)*+")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|,(?=\s*+[\]}])')  # strings match first, to be kept
_NEXT_OBJECT = re.compile(r"(?:\n|\[|\}\s*+,?)[ \t]*+(?=\{)")


def is_document(text: str) -> bool:
    return bool(re.match(r'(?:\s++|(?://|#)[^\n]*+)*+\x1e?(?:\{|\[\s*+[\[\]{"/])', text))


def read_document(text: str) -> Iterator[Row | Fault]:
    """After a syntax error, reading goes on at the next object, so a damaged list still gives its sound items."""
    text = _TRAILING_COMMA.sub(lambda found: found[1] or "", text) if re.search(r",\s*+[\]}]", text) else text
    at, line, counted, errors = 0, 1, 0, set[int]()
    while (at := _skip(text, at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = _DECODER.raw_decode(text, at)
        except (json.JSONDecodeError, RecursionError) as error:
            following = _NEXT_OBJECT.search(text, at)
            resume = following.end() if following else len(text)
            position = getattr(error, "pos", at)
            # A list fails where its bad item does, and then that item fails again. Once is enough.
            if position not in errors:
                yield _syntax_fault(error, line, alone=text[at] == "{" and text.count("\n", at, resume) <= 1)
            errors.add(position)
            if len(errors) == MAX_FAULTS:
                yield Fault(f"line {line}", "and the rest were not read: too much of the file is not JSON.")
                return
            at = resume
        else:
            yield from _rows(value, f"line {line}", {}, 0)


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


def _syntax_fault(error: Exception, line: int, alone: bool) -> Fault:
    cause = "nested too deeply"
    if isinstance(error, json.JSONDecodeError):
        # A line that was cut short is only found out on the next one.
        cause, line = error.msg.removesuffix(" at").lower(), line if alone else error.lineno
    return Fault(f"line {line}", f"is not valid JSON ({cause}). Mend it: a critique that stands there is skipped.")


def _rows(value: Any, where: str, outer: dict[str, str], depth: int) -> Iterator[Row | Fault]:
    """The critiques in a value. What a wrapper says, such as the evaluator, holds for all that are inside it."""
    if isinstance(value, list) and depth < MAX_DEPTH:
        for number, item in enumerate(value, 1):
            yield from _rows(
                item, f"item {number}" if where == "line 1" else f"{where}, item {number}", outer, depth + 1
            )
    elif isinstance(value, dict):
        yield from _object_rows(value, where, outer, depth)
    elif value is not None:
        yield Fault(where, 'is not an object, and was skipped. Write it as {"critique": "…"}.')


def _object_rows(value: dict[str, Any], where: str, outer: dict[str, str], depth: int) -> Iterator[Row | Fault]:
    values = list(value.values())
    own = {field: values[place] for field, place in fields_among(value).items()}
    if _is_columns(own):
        yield from _rows(_transpose(own), where, outer, depth + 1)
        return
    cells = outer | {field: text for field, each in own.items() if (text := _text(each))}
    if "critique" in own and not _holds_critique(own["critique"], depth + 1):
        if isinstance(own["critique"], dict | bool):
            yield Fault(where, "has a `critique` that is not text, and was skipped. Make it a string.")
        else:
            yield Row(where, cells)
    elif inner := [each for each in values if _holds_critique(each, depth + 1)]:
        cells.pop("critique", None)
        for each in inner:
            yield from _rows(each, where, cells, depth + 1)
    elif any(each not in ([], None, "") for each in values):
        yield Fault(where, f"has no `critique` key (it has {listed(value)}), and was skipped. Add one.")


def _holds_critique(value: Any, depth: int) -> bool:
    if depth >= MAX_DEPTH or not isinstance(value, dict | list):
        return False
    if isinstance(value, dict) and "critique" in fields_among(value):
        return True
    return any(_holds_critique(each, depth + 1) for each in (value.values() if isinstance(value, dict) else value))


def _is_columns(own: dict[str, Any]) -> bool:
    """Whether this is a data frame, saved as one list a field, or as one object a field with row numbers for keys."""
    critiques = own.get("critique")
    if isinstance(critiques, dict):
        return all(isinstance(each, dict) and all(map(str.isdigit, each)) for each in own.values())
    return len(own) > 1 and "critique" in own and all(isinstance(each, list) for each in own.values())


def _transpose(own: dict[str, Any]) -> list[dict[str, Any]]:
    columns = {field: each if isinstance(each, dict) else dict(enumerate(each)) for field, each in own.items()}
    return [{field: column.get(key) for field, column in columns.items()} for key in columns["critique"]]


def _text(value: Any) -> str:
    """A list of remarks becomes lines. Any other structure, such as a chat message, stays JSON."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = "\n".join(value)
    if value is None:
        return ""
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).strip()
