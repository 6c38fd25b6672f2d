"""Lists of what not to do. Under "Never:", the item "Commit secrets." says the opposite of its own words."""

import re

_DENIAL = r"(?:(?:you|we|please|agents?) )?(?:(?:must|should) )?(?P<word>never|not|do not|don['’]?t|avoid)"
_WHOLE = re.compile(
    rf"{_DENIAL}(?: ever)?(?: do)?(?: (?:any of )?(?:this|these|the following))?"
    r"|(?:what|things) (?:you |to )?(?:must |should )?(?P<what>not|never|avoid)(?: to)?(?: do)?"
    r"|don['’]?ts|(?P<forbidden>forbidden|prohibited)",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    rf"{_DENIAL} (?P<rest>(?!forget|hesitate|worry|allowed|supported)\w+|[\w ]+ (?:for|in|to|with|from|on|when|if))",
    re.IGNORECASE,
)
_DENIES_BY_ITSELF = re.compile(
    r"\W*(?:\w+:\W*)?(?:no|not|avoid|do not|don['’]?t|(?:\w+ ){0,4}(?:never|must not|should not))\b", re.IGNORECASE
)
_EDGES = re.compile(r"^[\W\d_]+|[\W_]+$|\*+")
_LONGEST_LEAD = 80


def ban_of(lead: str) -> str:
    """The words with which a heading or a lead-in starts each of its items, if they forbid; else ""."""
    words = _EDGES.sub("", lead) if len(lead) <= _LONGEST_LEAD else ""
    if whole := _WHOLE.fullmatch(words):
        word = "avoid" if whole["forbidden"] else whole["word"] or whole["what"] or "not"
        return "" if words.casefold() == "not" else _opening(word)
    unfinished = _UNFINISHED.fullmatch(words) if lead.rstrip("*_").endswith(":") else None
    if unfinished and not words.casefold().startswith("not "):
        return f"{_opening(unfinished['word'])} {unfinished['rest']}"
    return ""


def _opening(word: str) -> str:
    return word.capitalize() if word.casefold() in ("never", "avoid") else "Do not"


def with_ban(ban: str, item: str) -> str:
    """The item as a sentence that means the same anywhere."""
    if not ban or _DENIES_BY_ITSELF.match(item):
        return item
    is_plain_word = re.match(r"[A-Z][a-z]*(?:-[a-z]+)*(?:\s|\.?$)", item)
    return f"{ban} {item[0].lower()}{item[1:]}" if is_plain_word else f"{ban} {item}"


def without_ban(ban: str, sentence: str, like: str) -> str | None:
    """The item that says this sentence under the ban, with a capital if `like` has one. None if no item can."""
    if not sentence.casefold().startswith(f"{ban.casefold()} "):
        return None
    item = sentence[len(ban) + 1 :]
    if _DENIES_BY_ITSELF.match(item):
        return None
    return item.capitalize()[0] + item[1:] if like[:1].isupper() and re.match(r"[a-z]+(?:\s|\.?$)", item) else item
