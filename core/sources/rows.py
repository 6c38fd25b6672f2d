"""Reading CSV, TSV, JSON and JSONL files as rows of named fields, for critique files and benchmark tasks.

The format is known by content. A row that cannot be read becomes a `Fault`, and the rows after it are still read.
"""

import codecs
import csv
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from charset_normalizer import from_bytes

from ..text.redact import redact

_CONTAINERS = {
    b"PK\x03\x04": "is a workbook (.xlsx, .ods) or a zip archive, not text. Save the sheet as CSV UTF-8.",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook (.xls), not text. Save the sheet as CSV UTF-8.",
    b"\x1f\x8b": "is compressed with gzip. Unpack it first.",
    b"%PDF-": "is a PDF. Save the rows as CSV, JSON or JSONL.",
}
_WIDE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_CONTROL_CODES = b"\0\x1b"  # in pasted terminal output, and no sign of an encoding
_REMARK = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_FENCED = re.compile(r"\s*```\w* *\n(.*)\n```\s*", re.DOTALL)
_KEY = re.compile(r'(?<!\\)"([\w -]{1,40})"\s*:')
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
_SEP_LINE = re.compile(r'\A\s*"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_MAX_DEPTH = 6
_MAX_FAULTS = 1000
# Numbers stay as they were written, like the cells of a table. Line breaks typed inside a string are let through.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=lambda _: None)
_BETWEEN = re.compile(r"(?:[\s,\]}\x1e]++|(?://|#)[^\n]*+)*+")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|,(?=\s*+[\]}])')  # strings match first, to be kept
_NEXT_OBJECT = re.compile(r"(?:\n|\[|\}\s*+,?)[ \t]*+(?=\{)")

csv.field_size_limit(2**31 - 1)
# A UTF-8 file may have had rows added by a program that writes Windows-1252, so only the odd bytes are read as that.
codecs.register_error("windows-1252", lambda e: (e.object[e.start : e.end].decode("cp1252", "replace"), e.end))  # type: ignore[union-attr]


class Unusable(Exception):
    """A file, a row or a value cannot be used. The message is the end of a sentence, with the cause and the cure."""


@dataclass(frozen=True, slots=True)
class Row:
    """One record of a file."""

    where: str
    """As a person would look for it: `row 4`, `line 7`."""
    cells: dict[str, str]
    """By field. Empty ones are left out."""


@dataclass(frozen=True, slots=True)
class Fault:
    """Something that is wrong with a row or with the file, and does not stop the reading."""

    where: str
    """Empty for the file as a whole."""
    message: str
    """The end of a sentence about that place, and the cure."""
    skipped: bool = False
    """A row was lost to it."""

    def sentence(self, file: str) -> str:
        if self.skipped:
            return f"{file}: {self.where} {self.message} It was skipped."
        return f"{file}: {self.where} {self.message}" if self.where else f"{file} {self.message}"


class Fields:
    """The fields of one kind of file. `names` gives each one's names, best first, in lower-case letters alone."""

    def __init__(self, names: Mapping[str, Sequence[str]], needed: Sequence[str]) -> None:
        self.needed = needed
        """The columns that a table must have, once each."""
        self.main = needed[0]
        """The field by which a header is told from a title, and an object from a wrapper."""
        self._ranks = {name: (field, rank) for field, each in names.items() for rank, name in enumerate(each)}

    def among(self, names: Iterable[str]) -> dict[str, int]:
        """The place of each field among column names or keys. Of two names for one field the better wins."""
        bare = (_bare(name[:80]) for name in names)
        known = [(*self._ranks[name], place) for place, name in enumerate(bare) if name in self._ranks]
        return {field: place for field, _, place in sorted(known, reverse=True)}


def read_rows(content: bytes, fields: Fields) -> list[Row | Fault]:
    """The rows and their faults, in order. Raises `Unusable` if nothing can be read."""
    text, faults = decode(content)
    if fenced := _FENCED.fullmatch(text):  # as a model hands it in
        text = fenced[1]
    if not text.strip():
        return [*faults]
    return [*faults, *(_read_json(text, fields) if _is_json(text) else _read_table(text, fields))]


def holds_rows(head: bytes, fields: Fields) -> bool:
    """Whether a file that starts with `head` has the main field, as a key or as a column."""
    text = re.sub(r"\A\s*```\w*", "", head.decode(encoding_of(head) or "utf-8", "replace").lstrip("\ufeff"))
    if _is_json(text):
        return fields.main in fields.among(_KEY.findall(text))
    return _find_header(text.replace("\r", "\n"), fields) is not None


def encoding_of(content: bytes) -> str:
    """UTF-8, -16 or -32, however odd the text looks; else Windows-1252, if it looks Western; else ""."""
    unicode = from_bytes(content, cp_isolation=_WIDE if b"\0" in content else ["utf_8", "utf_16"], threshold=math.inf)
    found = (unicode or from_bytes(content.translate(None, _CONTROL_CODES), cp_isolation=["cp1252"])).best()
    return found.encoding if found is not None else ""


def decode(content: bytes) -> tuple[str, list[Fault]]:
    """The text with `\\n` for every line end, and a warning if it had to be read as Windows-1252."""
    for signature, message in _CONTAINERS.items():
        if content.startswith(signature):
            raise Unusable(message)
    if not (encoding := encoding_of(content)):
        raise Unusable("is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    text = content.decode("utf_8" if encoding == "cp1252" else encoding, "windows-1252")
    # Files that were joined with `cat` have a mark at the start of each part. DOS tools end a file with ^Z.
    text = re.sub(r"\r\r\n|\r\n?", "\n", text.replace("\ufeff", "").replace("\0", "").rstrip("\x1a"))
    warning = "is not UTF-8, so it was read as Windows-1252. If letters look wrong, save the file as UTF-8."
    return text, [Fault("", warning)] if encoding == "cp1252" else []


def tidied(text: str) -> str:
    """A cell as it is kept: redacted, and without the lone surrogates, NULs and line ends that only JSON can spell."""
    text = text.encode(errors="replace").decode().replace("\0", "").replace("\r\n", "\n").replace("\xa0", " ")
    return redact(unicodedata.normalize("NFC", text)) if text else ""


def _remark_in(name: str) -> str:
    """What a column's name says in brackets: `1-5` for `Score (1-5)`."""
    found = _REMARK.search(name)
    return found[1].strip() if found else ""


def quoted(value: str) -> str:
    """A value as a message may show it: short, on one line, and with no secret."""
    line = " ".join(redact(value[:2000]).split())
    return f'"{line[:40]}…"' if len(line) > 40 else f'"{line}"'


def _listed(names: Iterable[str]) -> str:
    return ", ".join([quoted(name) for name in names if name.strip()][:8])


@lru_cache(maxsize=1024)
def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", _REMARK.sub("", name)).casefold()


# JSON and JSONL


def _is_json(text: str) -> bool:
    return bool(re.match(r'(?:\s++|(?://|#)[^\n]*+)*+\x1e?(?:\{|\[\s*+[\[\]{"/])', text))


def _read_json(text: str, fields: Fields) -> Iterator[Row | Fault]:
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
    """A flat record, such as one from a Parquet file, as a row."""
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
        yield Fault(where, f"has no `{main}` key (it has {_listed(value)}). Add one.", skipped=True)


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


# CSV and TSV


@dataclass(frozen=True, slots=True)
class _Header:
    delimiter: str
    row: int
    names: list[str]
    places: dict[str, int]


def _read_table(text: str, fields: Fields) -> Iterator[Row | Fault]:
    """Rows are numbered as a spreadsheet shows them."""
    header = _find_header(text, fields)
    if header is None:
        raise Unusable(_no_column(fields.main, _likeliest_header(text, fields)))
    for field in fields.needed:
        if field not in header.places:
            raise Unusable(_no_column(field, header.names))
        if sum(field in fields.among([name]) for name in header.names) > 1:
            raise Unusable(f"has more than one `{field}` column in row {header.row}. Rename all but one.")
    # A list under a lone heading is typed by hand, and nobody quotes the commas in it.
    delimiter = header.delimiter if len(header.names) > 1 else "\x1f"
    for number, cells in islice(enumerate(_split(text, delimiter), 1), header.row, None):
        where = f"row {number}"
        if cells is None:
            yield Fault(where, 'has a quote that is not closed. Close it; write "" for one inside.', skipped=True)
        elif any(cells) and cells != header.names:
            yield _row(where, cells, header, fields)


def _find_header(text: str, fields: Fields) -> _Header | None:
    """The row and the delimiter that give the most known columns, so that a title such as "Critique" loses."""
    declared = _SEP_LINE.match(text)
    candidates = [
        _Header(delimiter, number, cells, places)
        for delimiter in (declared[1] if declared else "") + _DELIMITERS
        for number, cells in islice(enumerate(_split(text, delimiter), 1), _HEADER_WITHIN)
        if cells and fields.main in (places := fields.among(cells))
    ]
    return max(candidates, key=lambda header: (len(header.places), -header.row, len(header.names)), default=None)


def _row(where: str, cells: list[str], header: _Header, fields: Fields) -> Row | Fault:
    if any(cells[len(header.names) :]):
        return Fault(
            where,
            f"has {len(cells)} cells under {len(header.names)} columns. "
            f"Put quotes around each cell that holds {header.delimiter!r}.",
            skipped=True,
        )
    found = {field: cells[place] for field, place in header.places.items() if place < len(cells) and cells[place]}
    if len(cells) == 1 < len(header.names) and fields.main in found and cells[0].startswith("#"):
        return Fault(where, f"looks like a comment. If it is a {fields.main}, take the # away.", skipped=True)
    if "score" in found and "scale" not in found:
        remark = _remark_in(header.names[header.places["score"]])
        found |= {"scale": remark} if re.search(r"[\d%]", remark) else {}
    if "time" in found and _remark_in(header.names[header.places["time"]]).upper() in ("UTC", "GMT"):
        found["zone"] = "UTC"
    return Row(where, found)


def _split(text: str, delimiter: str) -> Iterator[list[str] | None]:
    """The trimmed cells of each row, or None for a row whose quote is not closed, which then ends with its line."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", _SEP_LINE.sub("", text, count=1))
    # Some exporters write a quote inside a cell as \" and never as "".
    escape = "\\" if re.search(r'\\"\w', text) and not re.search(r'\w""|""\w', text) else None
    dialect: dict[str, Any] = {"delimiter": delimiter, "escapechar": escape, "skipinitialspace": True}
    at = 0
    while at < len(lines):
        reader = csv.reader(map(lines.__getitem__, range(at, len(lines))), strict=True, **dialect)
        start = at
        try:
            for cells in reader:
                at = start + reader.line_num
                yield [cell.strip() for cell in cells] or [""]
        except csv.Error:
            line, at = lines[at], at + 1
            # Quotes that are closed, but do not end the cell, are a part of its text: `"Done" means tested`.
            padded = re.search(rf'" +[\n{re.escape(delimiter)}]', line)
            cells = next(csv.reader([line], quoting=csv.QUOTE_MINIMAL if padded else csv.QUOTE_NONE, **dialect))
            yield None if line.count('"') % 2 else [cell.strip() for cell in cells]


def _likeliest_header(text: str, fields: Fields) -> list[str]:
    rows = [cells for each in _DELIMITERS for cells in islice(_split(text, each), 10) if cells]
    return max(rows, key=lambda cells: (len(fields.among(cells)), sum(map(bool, cells))), default=[])


def _no_column(field: str, names: list[str]) -> str:
    seen = f" (it has {_listed(names)})" if any(names) else ""
    return f"has no column named `{field}`{seen}. Give that name to the column that holds the {field}s."
