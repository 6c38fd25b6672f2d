"""Words that point into the conversation. A rule is read by an agent that was never part of it."""

import re

from ....meaning.words import STOP_WORDS, terms, word_set
from .tidy import trim_end
from .verbs import VERBS, base_of, gerund, third_person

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
