"""Rows of CSV and TSV files.

The `csv` module is not used: it has a process-wide limit on the size of a cell, and after a quote that is never
closed it takes the rest of the file for one cell.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from .parts import Fault, Fields, Row, Unusable, listed, remark_in

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
_SEP_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Header:
    delimiter: str
    row: int
    names: list[str]
    places: dict[str, int]


def read_table(text: str, fields: Fields) -> Iterator[Row | Fault]:
    """Rows are numbered as a spreadsheet shows them."""
    header = find_header(text, fields)
    if header is None:
        raise Unusable(_no_column(fields.main, _likeliest_header(text, fields)))
    for field in fields.needed:
        if field not in header.places:
            raise Unusable(_no_column(field, header.names))
        if sum(field in fields.among([name]) for name in header.names) > 1:
            raise Unusable(f"has more than one `{field}` column in row {header.row}. Rename all but one.")
    # A list under a lone heading is typed by hand, and nobody quotes the commas in it.
    delimiter = header.delimiter if len(header.names) > 1 else "\0"
    for number, cells in islice(enumerate(_split(text, delimiter), 1), header.row, None):
        where = f"row {number}"
        if cells is None:
            yield Fault(where, 'has a quote that is not closed. Close it; write "" for one inside.', skipped=True)
        elif any(cells) and cells != header.names:
            yield _row(where, cells, header, fields)


def find_header(text: str, fields: Fields) -> Header | None:
    """The row and the delimiter that give the most known columns, so that a title such as "Critique" loses."""
    declared = _SEP_LINE.match(text)
    candidates = [
        Header(delimiter, number, cells, places)
        for delimiter in (declared[1] if declared else "") + _DELIMITERS
        for number, cells in islice(enumerate(_split(text, delimiter), 1), _HEADER_WITHIN)
        if cells and fields.main in (places := fields.among(cells))
    ]
    return max(candidates, key=lambda header: (len(header.places), -header.row, len(header.names)), default=None)


def _row(where: str, cells: list[str], header: Header, fields: Fields) -> Row | Fault:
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
        remark = remark_in(header.names[header.places["score"]])
        found |= {"scale": remark} if re.search(r"[\d%]", remark) else {}
    if "time" in found and remark_in(header.names[header.places["time"]]).upper() in ("UTC", "GMT"):
        found["zone"] = "UTC"
    return Row(where, found)


def _split(text: str, delimiter: str) -> Iterator[list[str] | None]:
    """The trimmed cells of each row, or None for a row with a broken quote, which ends with its line."""
    stop = re.escape(delimiter)
    cell = re.compile(
        rf"""[ ]*+(?:
            "(?P<doubled>(?:[^"]++|"")*+)"[ ]*+
          | "(?P<escaped>(?:[^"\\]++|\\.)*+)"[ ]*+
          | (?P<plain>(?:"[^"\n{stop}]*+"|(?!"))[^\n{stop}]*+)
        )(?P<end>{stop}|\n|\Z)""",
        re.VERBOSE | re.DOTALL,
    )
    declared = _SEP_LINE.match(text)
    at = declared.end() if declared else 0
    while at < len(text):
        cells = []
        while found := cell.match(text, at):
            at = found.end()
            cells.append(_unquote(found).strip())
            if found["end"] != delimiter:
                yield cells
                break
        else:
            at = text.find("\n", at) + 1 or len(text)
            yield None


def _unquote(found: re.Match[str]) -> str:
    if found["doubled"] is not None:
        return found["doubled"].replace('""', '"')
    if found["escaped"] is not None:
        return re.sub(r'\\(["\\])', r"\1", found["escaped"])
    return found["plain"]


def _likeliest_header(text: str, fields: Fields) -> list[str]:
    rows = [cells for each in _DELIMITERS for cells in islice(_split(text, each), 10) if cells]
    return max(rows, key=lambda cells: (len(fields.among(cells)), sum(map(bool, cells))), default=[])


def _no_column(field: str, names: list[str]) -> str:
    seen = f" (it has {listed(names)})" if any(names) else ""
    return f"has no column named `{field}`{seen}. Give that name to the column that holds the {field}s."
