"""The grammatical form of a clause, and the part of it that can stand as a rule.

A rule is always the user's own words in the user's own order. Only the opening ("no,", "I told you to", a complaint
before the order) and closing courtesies come off, because any other rewrite can change the meaning.
"""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

from ...text.words import STOP_WORDS, terms, word_set, words
from .verbs import VERBS, base_of

Form = Literal["plain", "order", "ban", "norm", "fact", "terse", "blame", "reminder", "none", "foreign"]
"""`plain` is a bare imperative, which may be a task. `order` and `ban` are marked as rules ("always", "don't"). A
`norm` says what must hold, and a `fact` what does. `terse` has no verb: "no emoji". `blame` and `reminder` complain of
what was done or left undone. `none` is any other English, and `foreign` another language."""

DIRECTIVES = ("plain", "order", "ban", "norm")
COMPLAINTS = ("blame", "reminder")


def _any_of(phrases: str) -> str:
    """A pattern for one of the phrases, which are separated by bars or line ends."""
    return "(?:" + "|".join(sorted(re.split(r"\s*[|\n]\s*", phrases.strip()), key=len, reverse=True)) + ")"


_INTERJECTION = _any_of(
    """no+|nope|nah|no no|wait|stop|wrong|yes|yeah|yep|yup|right|well|look|good|great|nice|thanks|perfect|sorry|man
    remember|note|reminder|important|rule|finally|careful|looks good|one more thing|that's wrong"""
)
_FROM_NOW_ON = _any_of(
    r"""from now on|from here on out|from here on|going forward|moving forward|in future|in the future|as a rule
    as a general rule|next time(?! you\b)(?! we\b)(?! i\b)(?! the\b)(?! it\b)"""
)
_FILLER = _any_of(
    r"""ok|okay|and|also|but|so|then|now|oh|please|pls|hm+|u+h+|ugh+|um+|actually|again|once again|btw|hey|just|plus
    dude|seriously|fyi|wtf|ffs|honestly|really|basically|however|instead(?! of)|by the way|go ahead and|heads up
    for the record|for future reference|for the (?!first)\w+ time|as i said before|as i said|like i said|as i mentioned
    as i told you|remember that|note that|keep in mind that|keep in mind|bear in mind that"""
)
_SAID_BEFORE = (
    r"(?:how many times (?:do|must|have) i (?:have to |need to )?(?:tell|told|say|said)(?: you| it| this)?"
    r"|i(?:'ve| have)? (?:already )?(?:said|told you)(?: this| before| already| that)*)"
    r"(?: to(?= )|[,:.!?]+|(?= (?:use|we|never|always|don't|do not|no|stop) (?!to )))"
)
_ASKING = (
    r"(?:(?:can|could|would|will) (?:you|we)|let'?s|i(?:'d| would) like you to|i (?:want|need) you to)(?= (?!not))"
)
_OPENING = re.compile(
    rf"(?:[\s,:;!*—–]+|[.-]+\s|\.{{2,}}|{_INTERJECTION}\s*(?:[,.:;!—–]|- )|(?:{_FILLER}|{_FROM_NOW_ON})\b(?![-'/])"
    rf"|no (?=(?:no|we|you|i|don't|do not|never|always|just|please)\b)|remember (?=(?:we|the|all|our)\b)"
    rf"|{_SAID_BEFORE}|(?P<asking>{_ASKING}))*",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    r"(?:[\s,.;!…]+|\s[—–-]+|(?<=, )(?:ok|okay|remember)\??"
    rf"|(?<=[\s,])(?:please|pls|thanks|thank you|dude|wtf|ffs|ugh|lol|btw|like i said|as i said|{_FROM_NOW_ON}))$",
    re.IGNORECASE,
)
_NO_APOSTROPHE = re.compile(
    r"\b(?:(?:do|did|does|is|are|was|have|has|should|would|could|ca|wo)n(?=t\b(?!-))|you(?=re\b)|that(?=s\b)|^let(?=s\b))",
    re.IGNORECASE,
)
_NEXT_STATEMENT = re.compile(
    r"(?<!e\.g)(?<!i\.e)(?<!the )[.!?]+\s+|;\s+|\s[—–-]\s|(?<=\w again),\s+|,\s+(?:(?:but|so) )?"
    rf"(?=(?:please|just|always|use|we|don't|do not|never use|stop|you|i|it's|why|check|run|{_FROM_NOW_ON})\b)",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"(?:when|whenever|before|after|if|for|in|while|(?:every|each|any|next) time) [^,]{3,80}?"
    r"(?:, (?:then )?| (?=(?:always|never|please|don't|do not|make sure)\b))",
    re.IGNORECASE,
)
_ADVERBS = re.compile(r"(?:(?:always|only|first|(?!apply|reply|supply)\w{4,}ly) )*", re.IGNORECASE)
_HAS_A_SUBJECT = re.compile(
    r"\S+ (?:\S+ )?(?:is|are|was|were|has|should|must|needs?|fails?|failed|still|looks?|seems?|does|doesn't|isn't)\b"
)
_VERB_AND_OBJECT = re.compile(r"([a-z][a-z-]{3,})(?<!ed)(?<!ly)(?<!ing)(?<![^s]s) (?:the|each|every|all|your|our) ")
_FINITE = re.compile(r"\b(?:is|are|was|were|has|have|had|will|would|should|can|i|we)\b|n't\b|'s\b")
_NO_VERB = STOP_WORDS | word_set(
    """know think see understand yesterday today tomorrow first next last inside outside within under across around
    behind below above between during against along except unlike since almost half otherwise seen found forgot broke"""
)
_PAST = word_set("got gotten saw seen came said told knew known heard thought meant had was were understood")
_NO_SUBJECT = STOP_WORDS - word_set("all the a an every each any our only no anything")
_REPORT = re.compile(
    r"\b(?:too|still|wrong|broken|bad|fine|good|great|missing|incorrect|unclear|vague|confusing|ok|fix|problem|issue"
    r"|again|now|today|yesterday|suddenly|anymore)\b|n't\b"
    r"|\b(?:is|are) (?:not\b|(?!\w+ed (?:in|by|as|from|under|with))\w+(?:ing|ed)\b"
    r"|(?:all|so|very|super|quite|way|pretty|completely|totally|a bit|kind of) |[a-z]*[a-rt-z]$)"
)
"""Signs that a statement tells how things stand today ("the build is red again"), and not how they are arranged."""
_HISTORY = re.compile(
    r"\b(?:was|were|has|have|had) (?:always|never)\b"
    r"|\bnever (?:\w+ed|got|ran|have)\b|\bhave been\b"
)

_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
_OF_THE_MOMENT = re.compile(
    r"\b(?:there(?! is| are)|these|those|this(?! (?:repo|repository|project|codebase|machine)\b)|above|below|stuff"
    r"|now|today|yet|again|anymore|still|etc|even(?! if| when)"
    r"|another|previous|remaining|either|maybe|probably|i think|i don't know"
    r"|(?:first|second|third|last|other) (?:option|approach)|option [a-e]|(?:the|that|other) (?:\w+ )?ones?(?! \w)"
    r"|(?:line|option|step|phase|item|task|issue|pr) #?\d+|do(?:ing)? (?:it|that)|fuck\w*|shit|damn|stupid)\b(?!/)"
    r"|\b(?:that|the|a|an|to|of|and|or|but|with|for|like|is|are|same|former|latter|how|too|as well|though)$"
    r"|#\d|https?:|\[image|\.\.\.|[?？]|[:：]$|^(?:always|never|do not|don't) \S+$"
)
_PRONOUN = re.compile(
    r"\b(?:it|its|them|they|their|(?:do|does|like|for|about|of|on|in|with|to|^(?:don't |do not |never |always )?\w+)"
    r" that(?! (?:the|a|an|all|every)\b))\b"
)
_EARLIER_PHRASE = re.compile(
    r"(.+)(?:[,;.]| (?:and|or|before|after|when|whenever|if|unless|until|instead|than|without|so|that|where) )"
)
_FULL_WIDTH = re.compile(r"^(?:\S+ ){0,3}\S*[\u3040-\u9fff]$")
"""Chinese or Japanese, and not an English sentence that ends with a word of theirs."""
_LONGEST_RULE = 30
"""Words."""


@dataclass(frozen=True, slots=True)
class Statement:
    form: Form
    text: str
    """The user's words from where the statement starts to the end of the clause."""


def statement_in(clause: str) -> Statement:
    """The first order in a clause or, if it gives none, its first complaint or fact."""
    clause = _NO_APOSTROPHE.sub(r"\g<0>'", " ".join(clause.replace("’", "'").replace("**", "").split()))
    whole = trim(clause)
    if (setting := _SETTING.match(whole)) and (form := _form_of(trim(whole[setting.end() :]))) in DIRECTIVES:
        return Statement("order" if form == "plain" else form, whole)
    starts = [0, *(cut.end() for cut in _NEXT_STATEMENT.finditer(whole))]
    parts = [whole[start:end] for start, end in pairwise([*starts, len(whole)])]
    forms = [_form_of(trim(part)) for part in parts]
    if forms[0] == "plain" and len(parts) > 1 and re.search(r"\bagain\W*$", parts[0]):
        forms[0] = "blame"  # "print calls again, use the logger" does not ask for calls to be printed
    first = next((at for at, form in enumerate(forms) if form in DIRECTIVES), None)
    if first is None:
        return Statement(next((form for form in forms if form != "none"), "none"), whole)
    # What stands before the order may limit it, so only a complaint, or what "next time" leaves behind, comes off.
    complained = first > 0 and all(form in COMPLAINTS for form in forms[:first])
    detached = complained or re.match(_FROM_NOW_ON, parts[first], re.IGNORECASE)
    form = "order" if first and detached and forms[first] == "plain" else forms[first]
    return Statement(form, trim(whole[starts[first] :]) if detached else whole)


def trim(text: str) -> str:
    """The text without the words that only lead into it, and without closing courtesies."""
    opening = _OPENING.match(text)
    assert opening is not None
    text = text[opening.end() :].rstrip("?" if opening["asking"] else "")
    # Only the end is searched, because a pattern that ends in `$` is tried at every position.
    while (closing := _CLOSING.search(text, max(0, len(text) - 20))) and closing.start():
        text = text[: closing.start()]
    return text


def as_sentence(text: str) -> str:
    """With a capital and a full stop. A name such as `pnpm-lock.yaml` or `iOS` keeps its case."""
    text = text.strip() or "…"
    first = text.split()[0].rstrip(",:")
    is_word = first in VERBS or (first.replace("'", "").isalpha() and first.islower())
    stop = "" if text.endswith(tuple(".!?:。！？")) else "。" if _FULL_WIDTH.search(text) else "."
    return f"{text[0].upper() if is_word else text[0]}{text[1:]}{stop}"


def stands_alone(text: str) -> bool:
    """Whether an agent that never saw the conversation would know what every word refers to."""
    if text.count("`") % 2 or text.count('"') % 2 or text.count("(") != text.count(")"):
        return False
    plain = _QUOTED.sub("quoted words", text).lower()
    if plain.count(" ") >= _LONGEST_RULE or _OF_THE_MOMENT.search(plain) or not terms(text):
        return False
    pronoun = _PRONOUN.search(plain)
    if pronoun is None:
        return True
    # A pronoun needs an earlier phrase to point at: "add a route and register it", but not "make a rule for it".
    earlier = _EARLIER_PHRASE.match(plain, 0, pronoun.start())
    return earlier is not None and len(terms(earlier[1])) >= 2


def _form_of(statement: str) -> Form:
    text = statement.lower()
    for form, opens, fits in _forms():
        if (opening := opens.match(text)) and fits(text[opening.end() :]):
            if text.rstrip(",; ").endswith("?") and form not in COMPLAINTS:
                return "none"
            is_report = _REPORT.search(text) if form == "fact" else form == "norm" and _HISTORY.search(text)
            return "none" if is_report else form
    return "none"


def _opens_with_a_verb(text: str) -> bool:
    adverbs = _ADVERBS.match(text)
    first = text[adverbs.end() if adverbs else 0 :].partition(" ")[0]
    return first in ("never", "not") or bool(base_of(first)) or _opens_with_an_unlisted_verb(text)


def _opens_with_a_plain_verb(text: str) -> bool:
    """Whether the first word can be an order. "Never got the email" and "never loads" report."""
    first = text.partition(" ")[0]
    return first in VERBS or not (base_of(first) or re.search(r"(?:ed|[^su]s)$", first) or first in _PAST)


def _opens_with_an_unlisted_verb(text: str) -> bool:
    """An unknown verb shows itself by its object: "vendorise the fonts"."""
    opening = _VERB_AND_OBJECT.match(text)
    return opening is not None and opening[1] not in _NO_VERB and not _FINITE.search(text)


def is_imperative(text: str) -> bool:
    """Only a verb in its plain form starts an order. "Test fails" and "build is broken" start none."""
    first, second, third, *_ = [*text.lower().replace(",", " and ", 1).split(), "", "", ""]
    if first not in VERBS and not (second in VERBS and (first in ("only", "first") or first.endswith("ly"))):
        return _opens_with_an_unlisted_verb(text.lower())
    if second == "and" and third not in VERBS:
        return False
    return second in STOP_WORDS - {"is", "are", "was"} or not _HAS_A_SUBJECT.match(text.lower())


def _opens_with_a_thing(text: str) -> bool:
    return bool(re.match(r"[\w`\"“./~@-]", text)) and next(iter(words(text)), "it") not in _NO_SUBJECT


@cache
def _forms() -> list[tuple[Form, re.Pattern[str], Callable[[str], bool]]]:
    table = tomllib.loads(files(__package__).joinpath("grammar.toml").read_text("utf-8"))
    parts = re.compile("|".join(table["parts"]))
    tests = {
        "verb": _opens_with_a_verb,
        "present": _opens_with_a_plain_verb,
        "imperative": is_imperative,
        "thing": _opens_with_a_thing,
    }
    return [
        (
            each["form"],
            re.compile(parts.sub(lambda part: table["parts"][part[0]], "|".join(each["opens"]))),
            tests.get(each.get("then"), lambda rest: True),
        )
        for each in table["forms"]
    ]
