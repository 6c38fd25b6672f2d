"""The rows of a file of tasks: CSV, TSV, JSON, JSONL or Parquet, known by content."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...sources.critiques.documents import _TRAILING_COMMA, is_document
from ...sources.critiques.encoding import decode
from ...sources.critiques.reader import _FENCED
from ...sources.critiques.rows import Row, Unusable, listed
from ...sources.critiques.tables import DELIMITERS, HEADER_WITHIN, _split

NEEDED = ("task", "prompt", "rubric")
EXTRA = "In saidonce's folder, run: pip install '.[bench]'"

_BETWEEN = re.compile(r"(?:[\s,\[\]]++|(?://|#)[^\n]*+)*+")


def read_rows(content: bytes) -> list[Row]:
    """Raises `Unusable` at the first fault: a benchmark that skipped a row would measure something else."""
    if content.startswith(b"PAR1"):
        return [_row(f"row {number}", record) for number, record in enumerate(_parquet(content), 1)]
    text = decode(content)[0]
    text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    return list(_document(text) if is_document(text) else _table(text)) if text.strip() else []


def _parquet(content: bytes) -> list[dict[str, Any]]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise Unusable(f"is a Parquet file, which needs the `bench` extra. {EXTRA}") from error
    try:
        return list(pyarrow.parquet.ParquetFile(io.BytesIO(content)).read(use_threads=False).to_pylist())
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise Unusable("is a damaged Parquet file. Save or fetch it again.") from error


def _document(text: str) -> Iterator[Row]:
    text = _TRAILING_COMMA.sub(lambda found: found[1] or "", text)
    decoder, at, line, counted = json.JSONDecoder(strict=False), 0, 1, 0
    while (between := _BETWEEN.match(text, at)) and (at := between.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise Unusable(f"is not valid JSON in the record at line {line}. Mend it.") from error
        if not isinstance(value, dict):
            raise Unusable(f"has something other than an object at line {line}. Write one object a task.")
        lists = [each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
        if len(lists) == 1 and "prompt" not in map(_field, value):  # a wrapper, such as {"data": [...]}
            yield from (_row(f"item {n}", each if isinstance(each, dict) else {}) for n, each in enumerate(lists[0], 1))
        else:
            yield _row(f"line {line}", value)


def _table(text: str) -> Iterator[Row]:
    delimiter, start, names = _header(text)
    for number, cells in islice(enumerate(_split(text, delimiter), 1), start, None):
        if cells is None:
            raise Unusable(f'has a quote that is not closed in row {number}. Close it; write "" for one inside.')
        if any(cells[len(names) :]):
            raise Unusable(f"has too many cells in row {number}. Put quotes around each that holds {delimiter!r}.")
        is_comment = cells[0].startswith("#") and not any(cells[1:])
        if any(cells) and cells != names and not is_comment:
            yield _row(f"row {number}", dict(zip(names, cells, strict=False)))


def _header(text: str) -> tuple[str, int, list[str]]:
    rows = [
        (delimiter, number, cells)
        for delimiter in DELIMITERS
        for number, cells in islice(enumerate(_split(text, delimiter), 1), HEADER_WITHIN)
        if cells
    ]
    best = max(
        rows, key=lambda row: (len({*map(_field, row[2])} & {*NEEDED}), -row[1], len(row[2])), default=("", 0, [])
    )
    fields = [_field(name) for name in best[2]]
    for field in NEEDED:
        if field not in fields:
            raise Unusable(f"has no column `{field}` (it has {listed(best[2])}). It needs task, prompt and rubric.")
    for field in (*NEEDED, "scale"):
        if fields.count(field) > 1:
            raise Unusable(f"has more than one `{field}` column. Rename all but one.")
    return best


def _row(where: str, record: dict[str, Any]) -> Row:
    return Row(where, {_field(name): text for name, value in record.items() if (text := _text(value))})


def _field(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _text(value: Any) -> str:
    """A rubric may be a list or a table of criteria. The judge can read that as JSON."""
    if value is None or value != value:  # a data frame writes NaN for an empty cell
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text.encode(errors="replace").decode().replace("\0", "").replace("\r\n", "\n").replace("\xa0", " ").strip()
