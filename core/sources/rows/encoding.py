"""Bytes to text, in the encodings that editors, shells and spreadsheets save."""

import codecs
import re
import unicodedata

from ...text.redact import redact
from .parts import Fault, Unusable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTAINERS = {
    b"PK\x03\x04": "is a workbook (.xlsx, .ods) or a zip archive, not text. Save the sheet as CSV UTF-8.",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook (.xls), not text. Save the sheet as CSV UTF-8.",
    b"\x1f\x8b": "is compressed with gzip. Unpack it first.",
    b"%PDF-": "is a PDF. Save the rows as CSV, JSON or JSONL.",
}
# Western text has accented letters among plain ones. Cyrillic, Greek and East Asian code pages give long runs.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]|(?:[\x80-\x9f][\x40-\xff]){3}")


def decode(content: bytes) -> tuple[str, list[Fault]]:
    """The text with `\\n` for every line end, and what had to be assumed or left out to get it."""
    for signature, message in _CONTAINERS.items():
        if content.startswith(signature):
            raise Unusable(message)
    faults: list[Fault] = []
    try:
        text = content.decode(wide_encoding(content) or "utf-8")
    except UnicodeDecodeError as error:
        if error.encoding == "utf-8":
            text, faults = _decode_lines(content)
        else:
            text = content.decode(wide_encoding(content), "replace")
            faults = [Fault("", f"has damaged {error.encoding.upper()} at byte {error.start:,}. Save it again.")]
    # Files that were joined with `cat` have a mark at the start of each part. DOS tools end a file with ^Z.
    text = text.replace("\ufeff", "").replace("\0", "").rstrip("\x1a")
    return re.sub(r"\r\r\n|\r\n?", "\n", text), faults


def tidied(text: str) -> str:
    """A cell as it is kept: redacted, and without the lone surrogates, NULs and line ends that only JSON can spell."""
    text = text.encode(errors="replace").decode().replace("\0", "").replace("\r\n", "\n").replace("\xa0", " ")
    return redact(unicodedata.normalize("NFC", text)) if text else ""


def wide_encoding(content: bytes) -> str:
    """UTF-16 or UTF-32, known by its mark or by the zero bytes of its ASCII characters; else ""."""
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    head = content[:4096].rstrip(b"\0")
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < 4 or min(even, odd) * 4 > max(even, odd):
        return ""
    return "utf-16-le" if odd > even else "utf-16-be"


def _decode_lines(content: bytes) -> tuple[str, list[Fault]]:
    """Line by line, because a UTF-8 file may have had rows added by a program that writes Windows-1252."""
    lines, strange = [], []
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        try:
            lines.append(line.decode())
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data" and not line[:-1].isascii():
                lines.append(line.decode(errors="replace"))  # UTF-8 that was cut inside a character
                continue
            if _NOT_WESTERN.search(line):
                raise Unusable(
                    f"is not UTF-8, UTF-16 or Windows-1252 text (line {number}). Save it as UTF-8."
                ) from error
            lines.append(line.decode("cp1252"))
            strange.append(number)
    message = "is not UTF-8, so such lines were read as Windows-1252. If letters look wrong, save the file as UTF-8."
    return "".join(lines), [Fault(f"line {number}", message) for number in strange[:1]]
