"""Keyword tags for the four signals. They describe a turn; they never decide whether it is read."""

import re

from ..model import Signal

_HEAD = 2000
"""People speak at the start or the end of a long turn. What lies between is a paste."""

_PATTERNS: dict[Signal, str] = {
    "correction": r"""
        (?:no|nope|wait)[,.!]|do\ ?n'?t|do\ not|never|stop|instead|rather\ than|actually,|i\ (?:said|told|asked|meant)
        |not\ what\ i|why\ (?:did|are|do|would)\ you|you\ (?:keep|should|shouldn't)|should\ not|shouldn'?t|undo|revert
        |always|from\ now\ on|going\ forward|,\ not\ """,
    "format-edict": r"""
        format(?:ting)?\b|indent|tabs\b|camel\ ?case|snake.case|kebab.case|(?:lower|upper|title|sentence).?case
        |emojis?\b|bullet|em.?dash|semicolons?|(?:single|double)\ quotes|line\ length|naming|headings?\b|concise|verbose
        |shorter|too\ long|wordy|commit\ (?:messages?|subjects?)|conventional\ commit|docstrings?
        |(?:british|american)\ """,
    "error-catch": r"""
        (?:that|this|it)(?:'s|\ is)\ (?:wrong|incorrect|broken|not\ (?:right|true|correct))|you\ (?:broke|forgot|missed)
        |you\ (?:did\ ?n'?t|did\ not|never|have\ ?n'?t)|still\ (?:fail|broken|wrong|red|crash|not\ work|does\ ?n'?t)
        |(?:does|did)\ ?n[o']?t\ (?:work|compile|build|exist|pass)|not\ working|made\ (?:that\ |it\ )?up|hallucinat""",
    "domain-injection": r"""
        we\ (?:use|always|never|only|keep|call|store|deploy|do\ ?n'?t\ use)|our\ (?:convention|team|policy|standard)
        |in\ this\ (?:repo|project|codebase|team)|fyi|for\ context|keep\ in\ mind|note\ that|remember\ that
        |(?:lives?|is\ stored|are\ stored|is\ defined|are\ defined)\ (?:in|under)|stands\ for|source\ of\ truth""",
}
_UNSPACED: dict[Signal, str] = {
    "correction": "不要|不对|别用|而不是|ないで|ではなく|じゃなく|하지 ?마|말고",
    "format-edict": "格式|缩进|命名|インデント|フォーマット",
    "error-catch": "错了|还是报错|仍然失败|間違|틀렸",
    "domain-injection": "我们用|我们使用|这个项目|このプロジェクト",
}
_SIGNALS = {signal: re.compile(rf"[^a-z](?:{pattern})", re.VERBOSE) for signal, pattern in _PATTERNS.items()}
_ANY_SIGNAL = re.compile(rf"[^a-z](?:{'|'.join(_PATTERNS.values())})", re.VERBOSE)
_UNSPACED_SIGNALS = {signal: re.compile(pattern) for signal, pattern in _UNSPACED.items()}


def signals_of(text: str) -> tuple[Signal, ...]:
    """The signals whose keywords the text shows. Most turns have none, and so do many that teach something."""
    if len(text) > _HEAD:
        text = f"{text[: _HEAD // 2]}\n{text[-_HEAD // 2 :]}"
    text = f" {text}".lower().replace("’", "'")
    plain, first = text.isascii(), _ANY_SIGNAL.search(text)
    return tuple(
        signal
        for signal, pattern in _SIGNALS.items()
        if (first and pattern.search(text, first.start())) or (not plain and _UNSPACED_SIGNALS[signal].search(text))
    )
