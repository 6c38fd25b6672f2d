"""Keyword tags for the four signals. They describe a turn; they never decide whether it is read."""

import re
from collections.abc import Iterator
from itertools import product
from string import ascii_lowercase

from ahocorasick_rs import AhoCorasick

from ..model import Signal

_HEAD = 2000
"""People speak at the start or the end of a long turn. What lies between is a paste."""

# In lower case and without apostrophes. `a|b` is either, and `{a|b}c` is `ac` or `bc`.
_KEYWORDS: dict[Signal, tuple[str, ...]] = {
    "correction": (
        "{no|nope|wait}{,|.|!}",
        "dont|do not|never|stop|instead|rather than|actually,|not what i|should not|shouldnt|undo|revert",
        "always|from now on|going forward|, not ",
        "i {said|told|asked|meant}",
        "why {did|are|do|would} you",
        "you {keep|should}",
        "不要|不对|别用|而不是|ないで|ではなく|じゃなく|하지마|하지 마|말고",
    ),
    "format-edict": (
        "format|formatting|indent|tabs|emoji|emojis|bullet|semicolon|line length|naming|heading|headings|docstring",
        "concise|verbose|shorter|too long|wordy|commit message|commit subject|conventional commit|british |american ",
        "{camel|snake|kebab|lower|upper|title|sentence}{| |-|_}case",
        "em{| |-}dash",
        "{single|double} quotes",
        "格式|缩进|命名|インデント|フォーマット",
    ),
    "error-catch": (
        "{that|this|it}{s| is} {wrong|incorrect|broken|not right|not true|not correct}",
        "you {broke|forgot|missed|didnt|did not|never|havent}",
        "still {fail|broken|wrong|red|crash|not work|doesnt}",
        "{does|did}{nt| not} {work|compile|build|exist|pass}",
        "not working|made up|made that up|made it up|hallucinat",
        "错了|还是报错|仍然失败|間違|틀렸",
    ),
    "domain-injection": (
        "we {use|always|never|only|keep|call|store|deploy|dont use}",
        "our {convention|team|policy|standard}",
        "in this {repo|project|codebase|team}",
        "fyi|for context|keep in mind|note that|remember that|stands for|source of truth",
        "{live|lives|is stored|are stored|is defined|are defined} {in|under}",
        "我们用|我们使用|这个项目|このプロジェクト",
    ),
}
_WHOLE_WORDS = frozenset({"format", "formatting", "tabs", "emoji", "emojis", "heading", "headings"})
"""The other keywords may go on: `revert` is also found in "reverting"."""
_LETTERS = frozenset(ascii_lowercase)


def _spellings(keyword: str) -> Iterator[str]:
    return map("".join, product(*(part.split("|") for part in re.split("[{}]", keyword))))


_SPELT = [(words, signal) for signal, lines in _KEYWORDS.items() for each in lines for words in _spellings(each)]
_find = AhoCorasick(words for words, _ in _SPELT).find_matches_as_indexes


def signals_of(text: str) -> tuple[Signal, ...]:
    """The signals whose keywords the text shows. Most turns have none, and so do many that teach something."""
    if len(text) > _HEAD:
        text = f"{text[: _HEAD // 2]}\n{text[-_HEAD // 2 :]}"
    text = f" {text} ".lower().replace("’", "").replace("'", "").encode(errors="replace").decode()
    shown = set()
    for keyword, start, end in _find(text, overlapping=True):
        words, signal = _SPELT[keyword]
        starts_a_word = text[start - 1] not in _LETTERS or words[0] not in _LETTERS
        if starts_a_word and not (words in _WHOLE_WORDS and (text[end].isalnum() or text[end] == "_")):
            shown.add(signal)
    return tuple(filter(shown.__contains__, _KEYWORDS))
