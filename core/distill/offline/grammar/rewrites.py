"""What is made of a clause once its opening is cut off. Each gives a draft in lower case, or "" if it does not fit."""

import re
from collections.abc import Callable
from functools import partial

from ....text.words import STOP_WORDS, terms, word_set, words
from .words import VERBS, base_of, gerund, third_person, trim_end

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


# Words that point into the conversation. A rule is read by an agent that was never part of it.

_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
_PROJECT = r"(?:repo|repository|project|codebase|machine)\b"
_AT_HAND = r"(?:function|method|class|file|component|test|diff|change|one)"
_AGENT = re.compile(r'(?:\bthe )?@(?:"([\w:-]+) \(agent\)"|agent-([\w:-]+))(?: (?:sub)?agent\b)?')
_ASIDE = re.compile(
    r"\s*\([^()]*\b(?:i|you|we|it|this|that)\b[^()]*\)"
    r"|(?:\s*[,;:—–]|\s-+|\.\.\.)\s*(?:it|that|this|they|i|we|you|there|otherwise)\b(?![.-]\w).*"
    r"|,?\s(?:since|as|so|so that|cause|but|like) (?:it|that|this|they|i|we|you)\b(?! go\b).*"
    r"|,?\s(?:because|according to|as per)\b.*|,\s(?:so|since|which)\b.*",
    re.IGNORECASE,
)
_WHEN_YOU = re.compile(
    r"\b(before|after|when|whenever|while|(?:every|each|any|next) time) (?:you're|you are|you|we) (\w+)", re.IGNORECASE
)
_WHEN_I = re.compile(r"\b(unless|until|if|when|before|after|what) I ((?:\w+ly )?)(\w+)\b(?!')", re.IGNORECASE)
_SWAPS = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"\b(show|give|ask) me(?= (?:the|a|an|what|before|first|if|when)\b)", r"\1"),
        (r"\btelling me (?=(?:that )?(?:it|you|something))", "saying "),
        (r"\b(say|saying|claim|claiming|tell me) (?:that )?(?:it'?s|it is|you're|you are) ", r"\1 that the work is "),
        (r"\b(call|calling) it (?=done|finished|fixed|complete)", r"\1 the work "),
        (r"\bthe (\w+) you (?:changed|touched|edited|modified)\b", r"the changed \1"),
        (r"\b(tells|asks) you to$", r"\1 otherwise"),
        (r"\bas you go\b", "along the way"),
        (rf"(?<=\w) (?:here\b|(?:in|for) this {_PROJECT})", ""),
        (rf"(?<=\w) (?:in|on) (?:this|that) {_AT_HAND}$", ""),
        (r"\bme\b", "the user"),
        (r"\bmy\b", "the user's"),
        (r"\bour\b", "the project's"),
        (r"\byour (?=\w+[^s\W]s\b)", ""),
        (r"\byour(?: own)?\b", "the"),
        (r"(?<!\bit)(?<!\bthis)(?<!\bthat) yourself\b", " directly"),
    )
]
_POINTS_AT = re.compile(rf"\b(?:all (?:of )?)?(this|that|these|those) (?!{_PROJECT})(?=([a-z][\w-]+))")
_REPORTING = word_set("sure ensure check verify confirm mention say saying claim claiming note assume")
_MENTION = re.compile(r"(?<![\w`])@([\w./-]+\.\w+)")

_DANGLING = re.compile(
    rf"\b(?:i|we|us|you|yourself|he|she|here|there(?! is| are)|these|those|this(?! {_PROJECT})|above|below|stuff|now"
    r"|(?:first|second|third|last|other) (?:option|approach)|option [a-e]"
    r"|today|etc|(?:the|that|other) (?:\w+ )?ones?(?! \w)|(?:line|option|step|phase|item|task|issue|pr) #?\d+)\b(?!/)"
    r"|\b(?:that|the|a|an|to|of|and|or|but|with|for|like|is|are|same|former|latter|how)$|#\d|https?:|\[image|\.\.\.|\?"
    r"|^(?:always |never |do not )?(?:take place|happen|be (?:done|made|\w+ed))\b"  # its subject was left behind
    r"|^(?:always|never|do not) (?:ask|check|start|stop|wait|run)$"  # and here its object
)
_TACKED_ON_FILE = re.compile(r"\b(?!follow|with|from|read|update)\w{4,} `[\w.-]+\.mdc`$", re.IGNORECASE)
_POINTER = re.compile(
    r"\b(?:it|its|them|they|their|(?:do|does|like|for|about|of|on|in|with|to|^\w+) that(?! (?:the|a|an|all|every)\b))\b"
)
_EARLIER_PHRASE = re.compile(
    r"(.+)(?:[,;]| (?:and|or|before|after|when|whenever|if|unless|until|instead|than|without|so|that|where) )"
)


def impersonal(text: str) -> str:
    """Say "the user" for "me" and "before committing" for "before you commit", and drop asides. Quotations stay."""
    text = _AGENT.sub(lambda agent: f"the `{agent[1] or agent[2]}` agent", text)
    quoted = _QUOTED.findall(text)
    text = trim_end(_ASIDE.sub("", _QUOTED.sub("\0", text.replace("\0", ""))))
    text = _WHEN_I.sub(_as_the_user, _WHEN_YOU.sub(_as_gerund, text))
    for pattern, plain in _SWAPS:
        text = pattern.sub(plain, text)
    text = _MENTION.sub(r"`\1`", _POINTS_AT.sub(_as_article, text))
    for piece in quoted:
        text = text.replace("\0", piece, 1)
    return text


def _as_gerund(phrase: re.Match[str]) -> str:
    verb = base_of(phrase[2])
    joint = "when" if phrase[1].lower().endswith("time") else phrase[1]
    return f"{joint} {gerund(verb)}" if verb else phrase[0]


def _as_the_user(phrase: re.Match[str]) -> str:
    joint, adverb, verb = phrase.groups()
    return f"{joint} the user {adverb}{third_person(verb) if verb in VERBS else verb}" if base_of(verb) else phrase[0]


def _as_article(phrase: re.Match[str]) -> str:
    """Make "files" of "these files", and "the file" of "that file". A "that" which joins clauses stays."""
    pointer, noun = phrase.groups()
    before = phrase.string[: phrase.start()].lower().split()
    follows_a_noun = len(before) > 1 and before[-1] not in STOP_WORDS and before[-2] not in ("not", "never", "always")
    joins = pointer == "that" and (follows_a_noun or noun.endswith("s") or not _REPORTING.isdisjoint(before[-1:]))
    if joins or noun in STOP_WORDS or noun in ("way", "kind", "first") or noun.endswith("ly"):
        return phrase[0]
    return "" if pointer in ("these", "those") else "the "


def stands_alone(sentence: str) -> bool:
    """Whether a reader who never saw the conversation would know what every word refers to."""
    if sentence.count("`") % 2 or sentence.count('"') % 2 or sentence.count("(") != sentence.count(")"):
        return False
    if _TACKED_ON_FILE.search(sentence):
        return False
    plain = _QUOTED.sub("quoted words", sentence).lower()
    if _DANGLING.search(plain) or re.search(r"\bdo(?:ing)? (?:it|that)\b", plain):
        return False
    pointer = _POINTER.search(plain)
    if pointer is None:
        return True
    # A pronoun needs an earlier phrase to point at: "add a route and register it", but not "make a rule for it".
    earlier = _EARLIER_PHRASE.match(plain, 0, pointer.start())
    return earlier is not None and len(terms(earlier[1])) >= 2
