"""Front matter: read leniently, since most of Cursor's is not YAML, and written so that no value can break it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from .escaping import one_line
from .text import closed_lines, ending, join_like

_FIELD = re.compile(r"([\w-]+):(.*)")
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 ,.'()/-]*[A-Za-z0-9.)]")


def length(lines: Sequence[str]) -> int:
    """How many lines the front matter takes, with its delimiters."""
    first = next((number for number, line in enumerate(lines) if line.strip()), None)
    if first is None or (delimiter := lines[first].rstrip()) not in ("---", "+++"):
        return 0
    if first and not _FIELD.match("".join(lines[first + 1 : first + 2])):
        return 0
    return next((number + 1 for number in range(first + 1, len(lines)) if lines[number].rstrip() == delimiter), 0)


def _field(lines: Sequence[str], name: str) -> range:
    stop = length(lines) - 1
    start = next((number for number in range(stop) if lines[number].startswith(f"{name}:")), None)
    if start is None:
        return range(0)
    return range(start, next((number for number in range(start + 1, stop) if _FIELD.match(lines[number])), stop))


def values(text: str, name: str) -> list[str]:
    """A field's value, or each value if it is a list."""
    lines = closed_lines(text)
    if not (span := _field(lines, name)):
        return []
    import yaml  # slow to import, and most memory files have no front matter

    source = "".join(lines[span.start : span.stop])[len(name) + 1 :]
    with suppress(yaml.YAMLError, RecursionError):
        value = yaml.load(source, yaml.BaseLoader)
        if not isinstance(value, dict):
            found = value if isinstance(value, list) else [value]
            return [one_line(each) for each in found if each and isinstance(each, str)]
    return [one_line(line).removeprefix("- ").strip("\"'") for line in source.splitlines() if line.strip()]


def quote(value: str) -> str:
    """A YAML scalar. Three hyphens are escaped too, because some readers split the file at them."""
    value = one_line(value)
    if " " in value and "---" not in value and _PLAIN.fullmatch(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False).replace("---", r"-\u002d\u002d")
    return re.sub("[\ufffe\uffff]", " ", quoted)


def set_value(text: str, name: str, value: str) -> str:
    """Change a field that is there, and keep all others as they are."""
    lines = closed_lines(text)
    if span := _field(lines, name):
        kept = [line for line in lines[span.start + 1 : span.stop] if line.startswith("#")]
        lines[span.start : span.stop] = [f"{name}: {quote(value)}{ending(lines[span.start])}", *kept]
    return join_like(text, lines)
