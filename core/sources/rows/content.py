"""A file's format, known by its content."""

import re

from .documents import is_document, read_document
from .encoding import decode, wide_encoding
from .parts import Fault, Fields, Row
from .tables import find_header, read_table

_FENCED = re.compile(r"\s*```\w* *\n(.*)\n```\s*", re.DOTALL)
_KEY = re.compile(r'(?<!\\)"([\w -]{1,40})"\s*:')


def read_rows(content: bytes, fields: Fields) -> list[Row | Fault]:
    """The rows and their faults, in order. Raises `Unusable` if nothing can be read."""
    text, faults = decode(content)
    if fenced := _FENCED.fullmatch(text):  # as a model hands it in
        text = fenced[1]
    if not text.strip():
        return [*faults]
    return [*faults, *(read_document(text, fields) if is_document(text) else read_table(text, fields))]


def holds_rows(head: bytes, fields: Fields) -> bool:
    """Whether a file that starts with `head` has the main field, as a key or as a column."""
    text = head.decode(wide_encoding(head) or "utf-8-sig", "replace")
    text = re.sub(r"\A\s*```\w*", "", text)
    if is_document(text):
        return fields.main in fields.among(_KEY.findall(text))
    return find_header(text.replace("\r", "\n"), fields) is not None
