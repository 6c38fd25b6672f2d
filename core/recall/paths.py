"""Paths as agents give them."""

import re
from urllib.parse import unquote

from ..errors import InputError

ROOT = "/memories"
LONGEST_PATH = 200

_SEGMENT = re.compile(r"\w(?:[\w .+,()-]*[\w)])?")


def memory_path(path: str) -> str:
    """A path in its one spelling, `/memories/...`. A relative one is taken from there, and any other is refused."""
    if len(path) > LONGEST_PATH:
        raise InputError(f"That path has {len(path):,} characters, and the limit is {LONGEST_PATH}. Use a shorter one.")
    parts = [part for part in unquote(path).split("/") if part not in ("", ".")]
    rooted = parts[:1] == [ROOT[1:]]
    if (path.startswith("/") and parts and not rooted) or not all(map(_SEGMENT.fullmatch, parts)):
        raise InputError(
            f"The path {path!r} is outside {ROOT}, or is no plain name. Use one such as {ROOT}/testing.md."
        )
    return "/".join([ROOT, *parts[rooted:]])


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")
