"""Taking the conversation out of a sentence: its fillers, and the pronouns that point at something else."""

import re

from ...meaning.words import STOP_WORDS, terms
from .verbs import VERBS, base_of, gerund, third_person

_FLAGS = re.IGNORECASE | re.VERBOSE
_OPENING = re.compile(
    r"""^(?:[\s,:;!*—–]+|[.-]+\s|\.{2,}
    |(?:no+|nope|nah|wait|stop|wrong|yes|yeah|yep|right|well|look|now|good|great|nice|thanks|perfect|sorry|remember|note
        |reminder|important|rule|first|second|finally|looks\ good|one\ more\ thing|that's\ wrong|man|no\ no|careful)\s*(?:[,.:;!—–]|-\ )
    |no\ (?=(?:no|use|we|you|i|don't|do\ not|never|always|just|please)\b)
    |(?:ok|okay|and|also|but|so|then|oh|please|pls|hm+|u+h+|ugh+|um+|actually|again|once\ again|btw|hey|just|plus|dude|seriously
        |fyi|wtf|ffs|honestly|really|basically|however|instead(?!\ of)|from\ now\ on|from\ here\ on(?:\ out)?|going\ forward|moving\ forward
        |in\ (?:the\ )?future|next\ time(?!\ you)|as\ a\ (?:general\ )?rule|in\ general|by\ the\ way|for\ the\ record|for\ future\ reference
        |for\ the\ \w+\ time|(?:as|like)\ i\ (?:said|mentioned|told\ you)(?:\ before|\ earlier)?|go\ ahead\ and|i\ think|heads\ up
        |(?:remember|note|keep\ in\ mind|bear\ in\ mind)(?:\ that|(?=\ (?:we|the|all|our)\b))
        |(?:here|in\ this\ (?:repo|repository|project|codebase|house|team))(?=,|\ we\b))\b(?![-'/]))+""",
    _FLAGS,
)
_CLOSING = re.compile(
    r"""(?:[\s,.:;!?…*]+|\s[—–-]+|\b(?:please|pls|thanks|thank\ you|again|(?<!that\ )any\ ?more|dude|man|wtf|ffs|lol|though|too|as\ well
    |either|from\ now\ on|going\ forward|in\ (?:the\ )?future|next\ time|(?:just\ |right\ )?now|yet|at\ all|all\ the\ time|(?:in\ )?here
    |(?:like|as)\ i\ (?:said|asked|told\ you)|this\ time|btw|keep\ that\ in\ mind|remember\ that|ever|for\ me)|(?<=,\ )(?:ok|okay|right|no|remember|always|ever|period))$""",
    _FLAGS,
)
_MISSPELT = re.compile(
    r"\b(do|did|does|is|are|was|have|has|should|would|could|ca|wo)nt\b(?!-)|\b(you)re\b|\b(let|that|what)s\b", re.I
)
_SWEARING = re.compile(
    r"\b(?:fucking|fuckin|freaking|damn|goddamn|bloody|stupid|the (?:hell|fuck|heck)|really|just|simply) ", re.I
)
_CODE = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
_EMPHASIS = re.compile(r"\b[A-Z][A-Z']+\b")
_ACRONYMS = frozenset({"GET", "PUT", "POST", "PATCH", "DELETE", "SELECT", "INSERT", "UPDATE", "US", "I", "OR", "GO"})
_ASIDE = re.compile(
    r"""\s*\((?:[^()]*\b(?:i|you|we|it|this|that)\b[^()]*)\)
    |(?:\s*[,;:—–]|\s-+|\.\.\.)\s*(?:it|it's|that|that's|this|they|they're|i|i'm|i'll|i've|we|we're|you|you're|there|otherwise|like\ i)\b.*
    |,?\s(?:because|since|as|so(?:\ that)?|cause|but|like)\ (?:it|that|this|they|i|we|you)\b(?!\ go\b).*
    |,?\s(?:because|according\ to|as\ per)\b.*|,\s(?:so|since|which)\b.*""",
    _FLAGS,
)
_DANGLING = re.compile(
    r"""\b(?:i|i'm|i'll|i've|i'd|we|we're|we've|us|you|you're|you've|yourself|he|she|here|there(?!\ (?:is|are))|these|those|above|below|stuff
    |this(?!\ (?:repo|repository|project|codebase|machine))|(?:the|that|other)\ (?:\w+\ )?ones?(?!\ \w)|the\ (?:same|former|latter)$|now|today
    |line\ \d+|(?:option|step|phase|item|task|issue|pr)\ \#?\d+|etc)\b|\#\d|https?:|\[image|\.\.\.|\?""",
    _FLAGS,
)
_REPORTING = frozenset({"sure", "ensure", "check", "verify", "confirm", "mention", "say", "note", "assume"})
_POINTER = re.compile(r"\b(?:it|it's|its|them|they|their|(?:do|does|like|for|about|of|on|with|to|^\w+) that(?! (?:the|a|an|all|every)\b))\b")
_EARLIER_PHRASE = re.compile(r"(.+)(?:[,;]| (?:and|or|before|after|when|if|unless|until|instead|without|so|that|where|to) |(?= (?:in|into|on) $))")
_POINTS_AT = re.compile(
    r"\b(?:all (?:of )?)?(this|that|these|those) (?!repo\b|repository|project|codebase|machine)(?=([a-z][\w-]+))"
)


def trim(text: str) -> str:
    """The clause without its greetings, emphasis and afterthoughts."""
    text = " ".join(text.replace("’", "'").replace("**", "").split()).replace(" w/ ", " with ")
    text = _MISSPELT.sub(
        lambda word: f"{word[1]}n't" if word[1] else f"{word[2]}'re" if word[2] else f"{word[3]}'s", text
    )
    if text.isupper():
        text = text.lower()
    text = _EMPHASIS.sub(_lower_if_emphasis, text)
    return _trim_end(_SWEARING.sub("", _OPENING.sub("", text)))


def _trim_end(text: str) -> str:
    # Only the end is searched, because a pattern that ends in `$` is tried at every position.
    while (closing := _CLOSING.search(text, max(0, len(text) - 20))) and closing.start():
        text = text[: closing.start()]
    return text


def _lower_if_emphasis(word: re.Match[str]) -> str:
    plain = word[0].lower()
    inside_code = word.string.count("`", 0, word.start()) % 2 or word.string[word.end() :][:1] in ("/", "-")
    common = plain in STOP_WORDS or plain in VERBS or plain in ("first", "every", "exactly", "latest", "short")
    return plain if common and word[0] not in _ACRONYMS and not inside_code else word[0]


def impersonal(text: str) -> str:
    """Say "the user" for "me", and "before committing" for "before you commit"."""
    pieces = _CODE.findall(text)
    text = _trim_end(_ASIDE.sub("", _CODE.sub("\0", text)))
    text = re.sub(r"\b(?:tell|show|give|ask|ping) me(?= (?:the|a|an|what|before|first|if|when)\b)", _without_me, text)
    text = re.sub(
        r"\b(before|after|when|whenever|while|(?:every|each|any|next) time) (?:you're|you are|you|we) (\w+)",
        _as_gerund,
        text,
        flags=re.I,
    )
    text = re.sub(r"\b(unless|until|if|when|before|after|what) I ((?:\w+ly )?)(\w+)\b(?!')", _as_user, text, flags=re.I)
    for pattern, plain in (
        (
            r"\b(say|saying|claim|claiming|tell me|telling me) (?:that )?(?:it's|it is|you're|you are) ",
            r"\1 that the work is ",
        ),
        (r"\b(call|calling) it ", r"\1 the work "),
        (r"\bthe (\w+) you (?:changed|touched|edited|modified)\b", r"the changed \1"),
        (r"\b(tells?|asks?) you to\b", r"\1 otherwise" if re.search(r"you to$", text) else r"\g<0>"),
        (r"\bas you go\b", "along the way"),
        (r"(?<=\w) (?:in|for) this (?:repo|repository|project|codebase)\b", ""),
        (r"\bme\b", "the user"),
        (r"\bmy\b", "the user's"),
        (r"\bour\b", "the project's"),
        (r"\byour (?=\w+[^s\W]s\b)", ""),
        (r"\byour(?: own)?\b", "the"),
        (r"(?<!\bit)(?<!\bthis)(?<!\bthat) yourself\b", " directly"),
        (r"(?<=\w) here\b", ""),
    ):
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    text = _POINTS_AT.sub(_as_article, text)
    for piece in pieces:
        text = text.replace("\0", piece, 1)
    return re.sub(r"(?<![\w`])@([\w./-]+\.\w+)", r"`\1`", text)


def _without_me(phrase: re.Match[str]) -> str:
    return phrase[0] if phrase[0].startswith(("tell", "ping")) else phrase[0].removesuffix(" me")


def _as_gerund(phrase: re.Match[str]) -> str:
    verb = base_of(phrase[2])
    joint = "when" if phrase[1].lower().endswith("time") else phrase[1]
    return f"{joint} {gerund(verb)}" if verb else phrase[0]


def _as_user(phrase: re.Match[str]) -> str:
    verb = phrase[3]
    return (
        f"{phrase[1]} the user {phrase[2]}{third_person(verb) if verb in VERBS else verb}"
        if base_of(verb)
        else phrase[0]
    )


def _as_article(phrase: re.Match[str]) -> str:
    """ "These files" become "files", and "that file" becomes "the file". A "that" which joins clauses stays."""
    noun, before = phrase[2], phrase.string[: phrase.start()].split()[-1:]
    if noun in STOP_WORDS or noun in ("way", "kind", "first") or noun.endswith("ly"):
        return phrase[0]
    verb = before[0].lower() if before else ""
    if phrase[1] == "that" and (verb in _REPORTING or noun.endswith("s") or not (verb in STOP_WORDS or verb in VERBS)):
        return phrase[0]
    return "" if phrase[1] in ("these", "those") else "the "


def stands_alone(sentence: str) -> bool:
    """Whether a reader who never saw the conversation would know what every word refers to."""
    if sentence.count("`") % 2 or sentence.count('"') % 2 or sentence.count("(") != sentence.count(")"):
        return False
    plain = _CODE.sub("code", sentence).lower()
    if _DANGLING.search(plain) or re.search(r"\b(?:that|the|a|an|to|of|and|or|but|with|for|like|is|are)$", plain):
        return False
    pointer = _POINTER.search(plain)
    if pointer is None:
        return True
    # A pronoun needs an earlier phrase to point at: "add a route and register it", but not "make a rule for it".
    earlier = _EARLIER_PHRASE.match(plain, 0, pointer.start())
    return bool(earlier) and len(terms(earlier[1] if earlier else "")) >= 2 and not re.search(r"\bdo(?:ing)? (?:it|that)\b", plain)
