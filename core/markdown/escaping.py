"""Keeping a rule's text as text inside Markdown, and knowing it again when it is read back."""

import re
from collections.abc import Collection
from functools import lru_cache

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
_INLINE = re.compile(
    r"""(?P<kept>\\[^\w\s@]|(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)|<https?://[^\s<>`@]*>)
      | (?P<stray>`+)
      | (?P<mention>\\?(?<![^\W_])@[^\s`]*[^\s`.,;:!?)\]"'*])
      | (?P<comment><!)
      | (?P<tag><(?=[A-Za-z/?]))""",
    re.VERBOSE,
)
_HTML = re.compile(r"<!--.*?-->|<[A-Za-z/][^<>]*>")
_BLOCK_START = re.compile(r"#{1,6}(?: |$)|>|[-+*](?: |$)|[-*_= ]+$|~~~|\[[^\]]*\]:|\[[ xX]\] |<(?!https?://|\\)")
_NUMBER = re.compile(r"^(\d{1,9})([.)](?: |$))")
_DECORATION = re.compile(r"\\(?=[^\w\s]|_)|`|(?<![\w/*])\*\*(?=[\w`])|(?<=[\w`.:!])\*\*(?![\w/*])")


def one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def escape(text: str, own: Collection[str] = ()) -> str:
    """One line of Markdown that opens no block, imports no file and hides nothing. Code spans stay as they are.

    So does the user's `own` markup, as `markup_in` finds it in the lines that this one replaces.
    """
    line = _INLINE.sub(lambda at: at[0] if own and _markup_at(at) in own else _escape_inline(at), one_line(text))
    return "\\" + line if _BLOCK_START.match(line) else _NUMBER.sub(r"\1\\\2", line)


def markup_in(markdown: str) -> set[str]:
    """Its imports, comments and tags."""
    return set(map(_markup_at, _INLINE.finditer(markdown))) - {""}


def _markup_at(match: re.Match[str]) -> str:
    """The whole import, comment or tag that starts with this match, or ""."""
    whole = _HTML.match(match.string, match.start()) if match["comment"] or match["tag"] else None
    return whole[0] if whole else match["mention"] or ""


def _escape_inline(match: re.Match[str]) -> str:
    if match["stray"]:
        return "\\`" * len(match["stray"])
    if match["mention"]:
        # Agents honour no backslash before an `@`, only a code span, whose ticks must not run into a neighbour's.
        before = " " if match.string.endswith("`", 0, match.start()) else ""
        after = " " if match.string.startswith("`", match.end()) else ""
        return f"{before}`{match['mention']}`{after}"
    if match["comment"]:
        return "<\\!"
    return "\\<" if match["tag"] else match[0]


def comparable(text: str) -> str:
    """What two spellings of one line share: no escapes, ticks, bold, case or final full stop."""
    return one_line(_DECORATION.sub("", text)).casefold().rstrip(".。") or text


@lru_cache(maxsize=20_000)
def key_of(text: str) -> str:
    """`comparable` for a rule's text, as it will be once it is written."""
    return comparable(escape(text))
