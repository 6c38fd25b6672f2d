"""Wording a lesson that was not given in English. Nothing offline can translate it, and agents read any language."""

import re
from collections.abc import Sequence

from ...meaning import stance
from ...model import Wordings
from .grammar import sentence, trim
from .senses import Sense, likeness

_PREAMBLE = re.compile(
    r"""^(?:(?:
        我?(?:都|已经|之前|不是|刚才|早就)*(?:跟你|和你|给你)?(?:说过|说了|告诉过你)(?:很多次|多少次|多少遍|你)?了?吗?
        |再说一[遍次]|请?记住|不对|(?:前にも|さっきも|何度も)言(?:った|いました)(?:けど|が|よね)?
        |(?:(?:ya\ )?te\ (?:lo\ )?(?:dije|he\ dicho)|(?:eu\ )?já\ (?:te\ )?(?:disse|falei))(?:\ que)?\b
        |ich\ habe?\ (?:es\ |dir\ |doch\ |schon\ )+gesagt\b|je\ t['’]ai\ (?:déjà\ )?dit(?=\ ?[,:])
        |я\ (?:же|уже)\ говорила?\b|(?:por\ favor|bitte|пожалуйста|otra\ vez|de\ novo)\b|(?:nein|não|non|нет)(?=,)
    )[\s,:.!，：。！、？]*)+""",
    re.IGNORECASE | re.VERBOSE,
)
_FULL_WIDTH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_QUESTION = re.compile(r"[?？]|为什么|怎么|なぜ|なんで")
_HABIT = "Treat each correction as a standing rule, in whatever language it was given."


def untranslated(senses: Sequence[Sense]) -> Wordings:
    """The user's fullest sentence, without its "I told you"."""
    central = likeness(senses, senses).mean(axis=1).tolist()
    said = max(zip(senses, central, strict=True), key=lambda pair: pair[1] + _merit(pair[0].text))[0].text
    said = (trim(_PREAMBLE.sub("", said)) or said).rstrip("。！？") or said
    rule = f"{said}。" if _FULL_WIDTH.search(said) else sentence(said)
    return Wordings(rule, f"In this and every similar case: {rule}", _HABIT)


def _merit(said: str) -> float:
    side = stance(_PREAMBLE.sub("", said))
    return 0.15 * bool(side.wanted and side.unwanted) - 0.3 * bool(_QUESTION.search(said))
