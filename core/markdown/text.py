"""Bytes to text and back without changing a byte, and lines that keep their own line ends."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from ..errors import WriteError

_ENCODINGS = (
    *("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be", "utf_16", "utf_32"),
    *("cp1252", "cp932", "gb18030", "big5", "cp949", "euc_jp", "cp1251", "cp1253", "cp1255", "cp1256"),
)
"""What a file that is not UTF-8 may be in. Of two that fit equally well, the earlier wins."""
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_STRAY = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Content:
    """Decoded text, and how to encode it again. A stray byte in UTF-8 is held as a lone surrogate."""

    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """Other text, in this file's encoding and with its byte order mark."""
        try:
            return self.mark + text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise WriteError(
                f"is in {self.encoding}, which has no {text[error.start]!r}. Save it as UTF-8, or reword the rule."
            ) from error


def printable(text: str) -> str:
    """Text with a replacement character for each stray byte."""
    return _STRAY.sub("\ufffd", text)


@lru_cache(maxsize=64)
def decode(data: bytes | None) -> Content:
    """UTF-8, as agents read it, unless the file is plainly something else. Raises `WriteError` for what is not text."""
    data = data or b""
    text, encodings = data.decode("utf-8", "surrogateescape"), ["utf-8"]
    if "\0" in text or 2 * len(_STRAY.findall(text)) > len(re.findall("[^\0-\x7f]", text)):
        from charset_normalizer import from_bytes  # slow to import, and seldom needed

        guesses = from_bytes(data, cp_isolation=list(_ENCODINGS))
        if guess := min(
            guesses, key=lambda each: (each.chaos, -each.coherence, _ENCODINGS.index(each.encoding)), default=None
        ):
            text, encodings = "\ufeff" * guess.bom + str(guess), list(_ENCODINGS)
    for name in encodings if "\0" not in text else ():
        with suppress(UnicodeError):
            if text.encode(name, "surrogateescape") == data:
                mark = "\ufeff".encode(name) if text.startswith("\ufeff") else b""
                return Content(text.removeprefix("\ufeff"), name.replace("_", "-"), mark)
    raise WriteError("is not text in an encoding that can be kept. Save it as UTF-8, or choose another file.")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, it breaks only where Markdown does."""
    return _LINE.findall(text)


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def is_blank(line: str) -> bool:
    """As Markdown sees it: a no-break space is not blank."""
    return not line.strip(" \t\r\n")


def indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def ending(line: str) -> str:
    return line[len(bare(line)) :]


def usual_ending(lines: Sequence[str]) -> str:
    endings = Counter(filter(None, map(ending, lines)))
    return endings.most_common(1)[0][0] if endings else "\n"


def closed_lines(text: str) -> list[str]:
    """Lines that all have an end, so that an edit need not treat the last one apart. See `join_like`."""
    lines = split_lines(text)
    if lines and not ending(lines[-1]):
        lines[-1] += usual_ending(lines[-2:])
    return lines


def join_like(original: str, lines: Sequence[str]) -> str:
    """Join closed lines, and leave off the final line end if the original had none."""
    text = "".join(lines)
    return text.removesuffix("\n").removesuffix("\r") if original and original[-1] not in "\r\n" else text
