"""What is made of a clause once its opening is cut off. Each gives a draft in lower case, or "" if it does not fit."""

import re
from collections.abc import Callable
from functools import partial

from ....meaning.words import STOP_WORDS, word_set, words
from .verbs import VERBS, base_of

_PREPOSITION = r"(?:in|into|on|onto|to|from|with|under|at|as|via|through|for|inside|against)"
_ADVERBS = re.compile(r"(?:(?:always|only|first|(?!apply|reply|supply)\w{4,}ly) )*", re.IGNORECASE)
_CONTRAST = re.compile(r"(\S+) (.+?)(?:,? (?:and |but )?not|,? instead of|,? rather than) (.+)")
_LAST_PLACE = re.compile(rf"(.*?)\b({_PREPOSITION}) ((?:(?! {_PREPOSITION} ).)+)")
_NAMES = re.compile(r'"?([^,"]{1,30}?)"?,? (?:not|never) (?:an? )?"?([^,"]{1,30})"?')
_HAS_A_SUBJECT = re.compile(
    r"\S+ (?:\S+ )?(?:is|are|was|were|has|should|must|needs?|fails?|failed|still|looks?|seems?|does|doesn't|isn't)\b"
)
_OF_THE_MIND = word_set("know think see understand care worry mind remember recall believe get feel love agree seem")
_NO_MISDEED = word_set("be do get go try say work think look")
_PLAIN_FORM = r"([A-Za-z][a-z-]{3,})(?<!ed)(?<!ly)(?<!ing)(?<![^s]s) "
_VERB_AND_OBJECT = re.compile(rf"{_PLAIN_FORM}(?:the|each|every|all|your|our) ")
_VERB_AND_PLURAL = re.compile(rf"{_PLAIN_FORM}(?:(?!{_PREPOSITION} )[a-z]+ )?[a-z]{{2,}}[^\Wsiu]s\b")
_FINITE = re.compile(r"\b(?:is|are|was|were|has|have|had|will|would|should|can|i|we)\b|n't\b|'s\b", re.IGNORECASE)
_NO_VERB = (
    STOP_WORDS
    | _OF_THE_MIND
    | word_set(
        """yesterday today tomorrow first next last inside outside within under across around behind below above between
    during against along except unlike since almost half otherwise seen found notice miss hate mean forgot broke"""
    )
)
_NOT_A_SUBJECT = STOP_WORDS - word_set("all the a an every each any our only no anything")


def _first_word(text: str) -> str:
    return next(iter(words(text)), "it")


def _do(rest: str) -> str:
    """The rest as an imperative, if it starts with a verb in any form."""
    adverbs = found[0] if (found := _ADVERBS.match(rest)) else ""
    word, space, tail = rest[len(adverbs) :].partition(" ")
    if word.lower() in ("never", "not", "don't"):
        return _led_by("never" if word.lower() == "never" else "do not", tail.removeprefix("to "))
    verb = base_of(word)
    if verb and verb != word.lower():
        tail = re.sub(r"\b(and|or) (\w+(?:ing|ed))\b(?= \w)", lambda too: f"{too[1]} {base_of(too[2]) or too[2]}", tail)
    return verb and f"{adverbs.lower()}{verb}{space}{tail}"


def _led_by(opening: str, rest: str) -> str:
    order = _do(rest)
    return order if not order or order.startswith(("always", "never", "do not")) else f"{opening} {order}"


def _dont(rest: str) -> str:
    order = _do(rest)
    return order and f"do not {order.removeprefix('always ')}"


def _surely_dont(rest: str) -> str:
    """After "don't" comes a verb, known or not. "Don't know" is about the speaker."""
    first = _first_word(rest)
    return "" if first in _OF_THE_MIND else _dont(rest) or ("" if first in STOP_WORDS else f"do not {rest}")


def _surely(opening: str, rest: str) -> str:
    """After "always", "never" or "you didn't" comes a verb too. An unknown one shows itself by its object."""
    return _led_by(opening, rest) or (f"{opening} {rest}" if _opens_with_a_new_verb(rest, _VERB_AND_PLURAL) else "")


def _opens_with_a_new_verb(text: str, *also: re.Pattern[str]) -> bool:
    opening = next(filter(None, (shape.match(text) for shape in (_VERB_AND_OBJECT, *also))), None)
    return opening is not None and opening[1].lower() not in _NO_VERB and not _FINITE.search(text)


def _undo(rest: str) -> str:
    """What was done wrongly, as an order: "edited A, not B" becomes "edit B, not A"."""
    deed = _do(rest)
    if not deed or _first_word(deed) in _NO_MISDEED:
        return ""
    contrast = _CONTRAST.fullmatch(deed)
    if not contrast:
        return f"do not {deed.removeprefix('only ').removeprefix('always ')}"
    verb, wrong, right = contrast.groups()
    if _first_word(right).endswith("ing") and (better := _do(right)):
        return f"{better}; do not {verb} {wrong}"
    if verb != "use" and (place := _LAST_PLACE.fullmatch(wrong)):
        right = right if re.match(rf"{_PREPOSITION} ", right) else f"{place[2]} {right}"
        return f"{verb} {place[1]}{right}, not {place[2]} {place[3]}"
    return f"{verb} {right}, not {wrong}"


def _with_object(verb: str, rest: str) -> str:
    """An order made by putting a verb before a noun phrase."""
    is_clause = re.search(r"\b(?:is|are|was|should|will|to be|to have)\b", rest)
    return "" if is_clause or not _as_said(rest) else f"{verb} {re.sub(r'^any (?!type)', '', rest)}"


def _name(rest: str) -> str:
    names = _NAMES.fullmatch(rest)
    return f'say "{names[1]}", not "{names[2]}"' if names else ""


def _shorten(rest: str) -> str:
    thing, verb = re.split(r" (is|are|was|were) ", rest)[:2]
    return _as_said(thing) and f"keep {'each ' * (verb in ('is', 'was'))}{thing.lower()} short"


def _as_said(rest: str) -> str:
    return rest if re.match(r"[\w`\"“./~@-]", rest) and _first_word(rest) not in _NOT_A_SUBJECT else ""


def _imperative(rest: str) -> str:
    """Only a verb in its plain form starts an order, and "test fails" or "build is broken" starts none."""
    first, second, third, *_ = [*rest.lower().split(), "", "", ""]
    opens = first in VERBS or (second in VERBS and (first in ("only", "first") or first.endswith("ly")))
    if not opens and _opens_with_a_new_verb(rest):
        return rest
    if not opens or not second or (second == "and" and third not in VERBS):
        return ""
    return "" if second not in STOP_WORDS - {"is", "are", "was"} and _HAS_A_SUBJECT.match(rest) else _do(rest)


REWRITES: dict[str, Callable[[str], str]] = {
    "do": _do,
    "dont": _dont,
    "surely_dont": _surely_dont,
    "always": partial(_surely, "always"),
    "never": partial(_surely, "never"),
    "undo": _undo,
    "avoid": partial(_with_object, "avoid"),
    "fewer": partial(_with_object, "avoid unnecessary"),
    "only": lambda rest: _with_object("use only", rest.removesuffix(" only")),
    "prefer": partial(_with_object, "prefer"),
    "include": partial(_with_object, "always include"),
    "use": partial(_with_object, "use"),
    "never_use": partial(_with_object, "never use"),
    "make_sure": lambda rest: _as_said(rest) and f"make sure that {rest}",
    "name": _name,
    "shorten": _shorten,
    "imperative": _imperative,
    "as_said": _as_said,
}
