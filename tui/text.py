"""The one way by which outside text reaches a terminal: nobody may approve text that they were not shown."""

import re
import unicodedata

_PLAIN = re.compile(r"[ -~\n]*")
_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"})
# Letters and marks by category, yet drawn as nothing: fillers, the grapheme joiner and variation selectors.
_BLANKS = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_EMOJI_STYLE = re.compile(r"(?<=[\u2190-\u2bff\U0001f000-\U0001faff])\ufe0f")


def visible(text: str, *, one_line: bool = False) -> str:
    """Spell out control and invisible characters, as `␛` or `<U+202E>`.

    The result is plain text. Give it to Rich or Textual as `Text` or `Content`, never as markup.
    """
    text = text.replace("\r\n", "\n").replace("\t", "    ")
    if not _PLAIN.fullmatch(text):
        text = "".join(map(_shown, _EMOJI_STYLE.sub("", text)))
    return " ".join(text.split()) if one_line else text


def _shown(character: str) -> str:
    code = ord(character)
    if character == "\n":
        return character
    if code < 0x20:
        return chr(0x2400 + code)
    if unicodedata.category(character) in _HIDDEN_CATEGORIES or _BLANKS.match(character):
        return f"<U+{code:04X}>"
    return character
