"""Changing one entry of an agent's settings, as text, so that comments, key order and layout stay as they were.

Each function raises `ValueError` for a text that is not valid, with the line in its message.
"""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import tomlkit

Keys = Sequence[str | int]
"""The way to a value: a name for each object, and a position for each list."""

_STRING_OR_COMMENT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(//[^\r\n]*|/\*.*?(?:\*/|\Z)|\A\ufeff)', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


def value_at(data: Any, keys: Keys) -> Any:
    """None if it is not there."""
    for key in keys:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int):
            data = data[key]
        elif data is not None:
            raise ValueError(f"`{key}` belongs in an object, and there is {str(data)[:40]} in its place")
    return data


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


# JSON, which may have comments. No library edits it in place, so the standard decoder finds where each value lies.


@dataclass(frozen=True, slots=True)
class _Member:
    key: str | int
    start: int
    value: int
    end: int


@lru_cache(maxsize=4)
def read_json(text: str) -> dict[str, Any]:
    """The result is shared, so do not change it."""
    bare = _without_comments(text)
    try:
        data = json.loads(bare) if bare.strip() else {}
    except json.JSONDecodeError as error:
        if bare[: error.pos].rstrip().endswith(",") and bare[error.pos : error.pos + 1] in ("}", "]"):
            raise ValueError(f"JSON allows no comma before the closing bracket in line {error.lineno}") from error
        raise
    if not isinstance(data, dict):
        raise ValueError("it must hold an object, in braces")
    return data


def put_json(text: str, keys: Keys, value: object) -> str:
    """Set a value, and make the objects and lists that lead to it. A position past a list's end appends."""
    if not _without_comments(text).strip():
        text += _newline(text) * (text[-1:] not in ("", "\n", "\ufeff")) + "{}" + _newline(text)
    bare = _without_comments(text)
    start = bare.index("{")
    for depth, key in enumerate(keys):
        members, close = _members(bare, start)
        found = _find(members, key)
        if found is None or depth == len(keys) - 1 or bare[found.value] not in "{[":
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            if found is None:
                return _appended(text, start, members, close, key, value)
            return text[: found.value] + _rendered(text, value, _indent_at(text, found.start)) + text[found.end :]
        start = found.value
    return text


def remove_json(text: str, keys: Keys) -> str:
    """Take out a value that is there, with its comma. Comments beside it stay."""
    bare = _without_comments(text)
    inner = bare.index("{")
    for key in keys:
        start = inner
        members, close = _members(bare, start)
        found = _find(members, key)
        assert found
        inner = found.value
    assert found
    head, tail = text[: found.start], text[found.end :]
    if found != members[-1]:
        comma = bare.index(",", found.end) - found.end
        tail = tail[:comma] + tail[comma + 1 :]
    elif len(members) > 1:
        comma = bare.rindex(",", 0, found.start)
        head = head[:comma] + head[comma + 1 :]
    elif not (head[start + 1 :] + text[found.end : close]).strip():
        return text[: start + 1] + text[close:]
    # The line end before it may be what closes a comment.
    stays = "\n" in head[len(head.rstrip()) :] and not tail.startswith(("\r", "\n"))
    return (head if stays else head.rstrip()) + tail


@lru_cache(maxsize=4)
def _without_comments(text: str) -> str:
    """The same text with spaces for its comments, so that every position and line number still holds."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def _members(bare: str, start: int) -> tuple[list[_Member], int]:
    """Those of the object or list that opens at `start`, and where it closes."""

    def after(position: int) -> int:
        return _SEPARATORS.match(bare, position).end()  # type: ignore[union-attr]

    members: list[_Member] = []
    at = after(start + 1)
    while bare[at] not in "}]":
        key, end = _DECODER.raw_decode(bare, at) if bare[start] == "{" else (len(members), at)
        members.append(_Member(key, at, after(end), _DECODER.raw_decode(bare, after(end))[1]))
        at = after(members[-1].end)
    return members, at


def _find(members: Sequence[_Member], key: str | int) -> _Member | None:
    """Of two with one name the last counts, as it does for the agent."""
    return next((member for member in reversed(members) if member.key == key), None)


def _appended(text: str, start: int, members: Sequence[_Member], close: int, key: str | int, value: object) -> str:
    name = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    outer, newline = _indent_at(text, start), _newline(text)
    at = len(text[:close].rstrip())
    if members and "\n" not in text[start:close]:
        return f"{text[:at]}, {name}{json.dumps(value, ensure_ascii=False)}{text[at:]}"
    indent = _indent_at(text, members[-1].start) if members else outer + _step(text)
    head = f"{text[: members[-1].end]},{text[members[-1].end : at]}" if members else text[:at]
    tail = text[at:] if members or "\n" in text[at:close] else newline + outer + text[close:]
    return head + newline + indent + name + _rendered(text, value, indent) + tail


def _rendered(text: str, value: object, indent: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", _newline(text) + indent)


def _indent_at(text: str, position: int) -> str:
    return _INDENT.match(text, text.rfind("\n", 0, position) + 1)[0]  # type: ignore[index]


def _step(text: str) -> str:
    """One level of the file's own indentation."""
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "


# TOML


def read_toml(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix("\ufeff"))


def put_toml(text: str, keys: Sequence[str], table: Mapping[str, Any]) -> str:
    """Set these values in a table. A new table goes at the end, where it parts no comment from its subject."""
    if value_at(read_toml(text), keys) is None:
        values = {name: _inline(value) for name, value in table.items()}
        table_text = f"[{'.'.join(keys)}]\n{tomlkit.dumps(values)}"
        if text.removeprefix("\ufeff"):  # it ends as the file did, so that removing it gives the same bytes again
            table_text = f"\n{table_text}" if text.endswith("\n") else f"\n\n{table_text[:-1]}"
        appended = text + table_text.replace("\n", _newline(text))
        with suppress(ValueError):  # an inline table cannot be added to from outside
            return appended if read_toml(appended) else text
    document = tomlkit.parse(text.removeprefix("\ufeff"))
    parent = value_at(document, keys[:-1])
    parent.setdefault(keys[-1], tomlkit.inline_table()).update({name: _inline(each) for name, each in table.items()})
    return "\ufeff" * text.startswith("\ufeff") + tomlkit.dumps(document)


def remove_toml(text: str, keys: Sequence[str]) -> str:
    """Take out a table that is there. The comments below it stay: they are likely to be about the next one."""
    document = tomlkit.parse(text.removeprefix("\ufeff"))
    del value_at(document, keys[:-1])[keys[-1]]
    plain = "\ufeff" * text.startswith("\ufeff") + tomlkit.dumps(document)
    header = re.compile(r"\s*\[\s*" + r"\s*\.\s*".join(f"[\"']?{key}[\"']?" for key in keys) + r"\s*[].]")
    kept, inside = [""], False
    for line in text.removeprefix("\ufeff").splitlines(keepends=True):
        if line.lstrip().startswith("["):
            inside = bool(header.match(line))
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    careful = "\ufeff" * text.startswith("\ufeff") + "".join(kept)
    if inside and not text.endswith("\n"):
        careful = careful.removesuffix(_newline(text))
    with suppress(ValueError):
        return careful if read_toml(careful) == read_toml(plain) else plain
    return plain


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table
