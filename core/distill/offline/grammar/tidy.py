"""The surface of a sentence: greetings and emphasis come off, and capitals and a full stop go on."""

import re

from ....meaning.words import STOP_WORDS, word_set
from .verbs import VERBS, base_of


def _any_of(phrases: str) -> str:
    """A pattern for one of the phrases, which are separated by bars or line ends."""
    return "(?:" + "|".join(sorted(re.split(r"\s*[|\n]\s*", phrases.strip()), key=len, reverse=True)) + ")"


_INTERJECTION = _any_of(
    """no+|nope|nah|no no|wait|stop|wrong|yes|yeah|yep|yup|right|well|look|now|good|great|nice|thanks|perfect|sorry|man
    remember|note|reminder|important|rule|first|second|finally|careful|looks good|one more thing|that's wrong"""
)
_FILLER = _any_of(
    r"""ok|okay|and|also|but|so|then|oh|please|pls|hm+|u+h+|ugh+|um+|actually|again|once again|btw|hey|just|plus|dude
    seriously|fyi|wtf|ffs|honestly|really|basically|however|ideally|instead(?! of)|by the way|go ahead and|i think
    from now on|from here on out|from here on|going forward|moving forward|in future|in the future|next time(?! you)
    as a rule|as a general rule|in general|heads up|for the record|for future reference|for the \w+ time
    as i said before|as i said|like i said|as i mentioned|as i told you|remember that|note that|keep in mind that
    keep in mind|bear in mind that"""
)
_HERE = r"(?:here|in this (?:repo|repository|project|codebase|house|team))"
_OPENING = re.compile(
    rf"^(?:[\s,:;!*—–]+|[.-]+\s|\.{{2,}}|{_INTERJECTION}\s*(?:[,.:;!—–]|- )|{_FILLER}\b(?![-'/])|{_HERE}(?=,| we\b)"
    r"|no (?=(?:no|use|we|you|i|don't|do not|never|always|just|please)\b)|remember (?=(?:we|the|all|our)\b))+",
    re.IGNORECASE,
)
_AFTERTHOUGHT = _any_of(
    """please|pls|thanks|thank you|again|anymore|any more|dude|man|wtf|ffs|ugh|lol|though|too|as well|either|ever|btw
    yet|from now on|going forward|in future|in the future|next time|this time|now|just now|right now|at all|all the time
    here|in here|like i said|as i said|i told you|like i asked|as i asked|keep that in mind|remember that|for me"""
)
_CLOSING = re.compile(
    rf"(?:[\s,.:;!?…*]+|\s[—–-]+|(?<=[\s,]){_AFTERTHOUGHT}"
    r"|(?<=, )(?:ok|okay|right|no|remember|always|period|yes|isn't it))$",
    re.IGNORECASE,
)
_NO_APOSTROPHE = re.compile(
    r"\b(?:(?:do|did|does|is|are|was|have|has|should|would|could|ca|wo)n(?=t\b(?!-))|you(?=re\b)|(?:let|that)(?=s\b))",
    re.IGNORECASE,
)
_HEAT = re.compile(r"\b(?:fucking?|freaking|damn|goddamn|bloody|stupid|the (?:hell|fuck)|really|just|simply) ", re.I)
_CAPITALS = re.compile(r"\b[A-Z][A-Z']+\b(?![/-])")
_SHOUTED = (STOP_WORDS | VERBS | word_set("first every exactly latest short")) - word_set(
    "get put post patch delete select insert update us or go"
)
_PROHIBITION = r"(?:do not|never|avoid) [^,]+ [^,]+|[^,]+ (?:should|must) not [^,]+"
_VERB = "|".join(sorted(VERBS))
_ACRONYM = re.compile(r"(?<= )(?<!gh )(pr|api|ui|cli|json|yaml|sql|url|css|html|utc|tdd)(s?)(?=[ ,;]|$)")


def _without_trying(ban: re.Match[str]) -> str:
    verb = base_of(ban[2])
    return f"{ban[1]} {verb}" if verb else ban[0]


_POLISH = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"^((?:always )?use (?:\S+ ){0,2}\S+?)(?<!,)(?<! and)(?<! but) (not|never) ", r"\1, \2 "),
        (r"\b(do|does|should|must)n't\b(?!-)", r"\1 not"),
        (r"^(always )?(?:be sure|make sure|remember) to ", r"\1"),
        (r"\b(go|goes|belongs?) (always|never) ", r"\2 \1 "),
        (r"^first,? (.+ before .+)", r"\1"),
        (rf"^({_PROHIBITION}), (?=(?:only )?(?:{_VERB})\b(?!,| or | and |.* or (?:{_VERB})\b))", r"\1; "),
        (r"\b(use|avoid|as|not) any(?=$|[,;]| (?:in|as) )", r"\1 `any`"),
        (r"^(do not|never) try (?:to )?(\w+)", _without_trying),
        (r",? but (?:rather|instead) (?:use )?", "; use "),
        (r",? (?:please|pls)(?=[,;])|,? instead$|(?<=\b(?:are| is)) also\b", ""),
        (rf", not (?:to )?(?=(?:start|work|begin) |(?:{_VERB}) (?:the|an?|\w+ly)\b)", "; do not "),
    )
]


def trim(text: str) -> str:
    """The clause without its greetings, emphasis and afterthoughts."""
    text = " ".join(text.replace("’", "'").replace("**", "").split()).replace(" w/ ", " with ")
    text = _NO_APOSTROPHE.sub(r"\g<0>'", text.lower() if text.isupper() else text)
    text = _CAPITALS.sub(lambda word: word[0].lower() if _is_shouted(word) else word[0], text)
    return trim_end(_HEAT.sub("", _OPENING.sub("", text)))


def trim_end(text: str) -> str:
    # Only the end is searched, because a pattern that ends in `$` is tried at every position.
    while (closing := _CLOSING.search(text, max(0, len(text) - 18))) and closing.start():
        text = text[: closing.start()]
    return text


def _is_shouted(word: re.Match[str]) -> bool:
    return word[0].lower() in _SHOUTED and not _is_code(word)


def _is_code(word: re.Match[str]) -> bool:
    return word.string.count("`", 0, word.start()) % 2 == 1


def polish(text: str) -> str:
    """Mend the punctuation and spelling of speech."""
    for pattern, plain in _POLISH:
        text = pattern.sub(plain, text)
    return _ACRONYM.sub(lambda word: word[0] if _is_code(word) else word[1].upper() + word[2], text)


def sentence(text: str) -> str:
    """With a capital and a full stop. A name such as `pnpm-lock.yaml` or `iOS` keeps its case."""
    first = text.split()[0].rstrip(",")
    is_word = first in VERBS or (first.isalpha() and first.islower())
    return f"{text[0].upper() if is_word else text[0]}{text[1:]}."


def continuing(rule: str) -> str:
    """The sentence without its capital, unless it starts with a name."""
    first = rule.split()[0]
    return rule[0].lower() + rule[1:] if first[1:] == first[1:].lower() else rule
