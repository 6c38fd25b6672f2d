"""Rows of CSV, TSV, JSON and JSONL files as people really save them. Critique files and benchmark tasks are such."""

from .content import holds_rows, read_rows
from .documents import row_of
from .encoding import decode, tidied, wide_encoding
from .parts import Fault, Fields, Row, Unusable, quoted

__all__ = [
    "Fault", "Fields", "Row", "Unusable", "decode", "holds_rows", "quoted", "read_rows", "row_of", "tidied",
    "wide_encoding",
]  # fmt: skip
