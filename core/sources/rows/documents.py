"""Rows of JSON and JSONL files. Both are read as a run of values, so a file's extension does not matter."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from .parts import Fault, Fields, Row, listed

_MAX_DEPTH = 6
_MAX_FAULTS = 1000
# Numbers stay as they were written, like the cells of a table. Line breaks typed inside a string are let through.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=lambda _: None)
_BETWEEN = re.compile(r"(?:[\s,\]}\x1e]++|(?://|#)[^\n]*+)*+")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|,(?=\s*+[\]}])')  # strings match first, to be kept
_NEXT_OBJECT = re.compile(r"(?:\n|\[|\}\s*+,?)[ \t]*+(?=\{)")


def is_document(text: str) -> bool:
    return bool(re.match(r'(?:\s++|(?://|#)[^\n]*+)*+\x1e?(?:\{|\[\s*+[\[\]{"/])', text))


def read_document(text: str, fields: Fields) -> Iterator[Row | Fault]:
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
            if len(errors) == _MAX_FAULTS:
                yield Fault("", f"was not read past line {line}: too much of it is not JSON. Mend it.")
                return
            at = resume
        else:
            yield from _rows(value, fields, f"line {line}", {}, 0)


def row_of(record: dict[str, Any], fields: Fields, where: str) -> Row:
    """The row that a flat record stands for."""
    return Row(where, _cells(_own(record, fields)))


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


def _syntax_fault(error: Exception, line: int, alone: bool) -> Fault:
    cause = "nested too deeply"
    if isinstance(error, json.JSONDecodeError):
        # A line that was cut short is only found out on the next one.
        cause, line = error.msg.removesuffix(" at").lower(), line if alone else error.lineno
    return Fault(f"line {line}", f"is not valid JSON ({cause}). Mend it.", skipped=True)


def _rows(value: Any, fields: Fields, where: str, outer: dict[str, str], depth: int) -> Iterator[Row | Fault]:
    """The rows in a value. What a wrapper says, such as the evaluator, holds for all that are inside it."""
    if isinstance(value, list) and depth < _MAX_DEPTH:
        for number, item in enumerate(value, 1):
            place = f"item {number}" if where == "line 1" else f"{where}, item {number}"
            yield from _rows(item, fields, place, outer, depth + 1)
    elif isinstance(value, dict):
        yield from _object_rows(value, fields, where, outer, depth)
    elif value is not None:
        yield Fault(where, f'is not an object. Write it as {{"{fields.main}": "…"}}.', skipped=True)


def _object_rows(
    value: dict[str, Any], fields: Fields, where: str, outer: dict[str, str], depth: int
) -> Iterator[Row | Fault]:
    own, main = _own(value, fields), fields.main
    if _is_columns(own, main):
        yield from _rows(_transpose(own, main), fields, where, outer, depth + 1)
        return
    cells = outer | _cells(own)
    if main in own and not _holds_row(own[main], fields, depth + 1):
        if isinstance(own[main], dict | bool):
            yield Fault(where, f"has a `{main}` that is not text. Make it a string.", skipped=True)
        else:
            yield Row(where, cells)
    elif inner := [each for each in value.values() if _holds_row(each, fields, depth + 1)]:
        cells.pop(main, None)
        for each in inner:
            yield from _rows(each, fields, where, cells, depth + 1)
    elif any(each not in ([], None, "") for each in value.values()):
        yield Fault(where, f"has no `{main}` key (it has {listed(value)}). Add one.", skipped=True)


def _own(value: dict[str, Any], fields: Fields) -> dict[str, Any]:
    values = list(value.values())
    return {field: values[place] for field, place in fields.among(value).items()}


def _cells(own: dict[str, Any]) -> dict[str, str]:
    return {field: text for field, each in own.items() if (text := _text(each))}


def _holds_row(value: Any, fields: Fields, depth: int) -> bool:
    if depth >= _MAX_DEPTH or not isinstance(value, dict | list):
        return False
    if isinstance(value, dict) and fields.main in fields.among(value):
        return True
    return any(_holds_row(each, fields, depth + 1) for each in (value.values() if isinstance(value, dict) else value))


def _is_columns(own: dict[str, Any], main: str) -> bool:
    """Whether this is a data frame, saved as one list a field, or as one object a field with row numbers for keys."""
    if isinstance(own.get(main), dict):
        return all(isinstance(each, dict) and all(map(str.isdigit, each)) for each in own.values())
    return len(own) > 1 and main in own and all(isinstance(each, list) for each in own.values())


def _transpose(own: dict[str, Any], main: str) -> list[dict[str, Any]]:
    columns = {field: each if isinstance(each, dict) else dict(enumerate(each)) for field, each in own.items()}
    return [{field: column.get(key) for field, column in columns.items()} for key in columns[main]]


def _text(value: Any) -> str:
    """A list of remarks becomes lines. Any other structure, such as a chat message, stays JSON."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = "\n".join(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):  # a data frame writes NaN for an empty cell
        return ""
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)).strip()
