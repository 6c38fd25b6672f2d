"""Lists of what not to do. Under "Never:", the item "Commit secrets." says the opposite of its own words.

To read a ban into a line reverses it just as surely as to miss one, so only plain cases count.
"""

import re

from ..text.polarity import BAN_WORDS, opens_with_ban, takes_a_side

_WHO = r"(?:(?:you|we|please|agents?) )?"
_DENIAL = rf"{_WHO}(?:(?P<word>{BAN_WORDS})|(?:must|should) (?P<modal>never|not))"
_WHOLE = re.compile(
    rf"{_DENIAL}(?: ever)?(?: do)?(?: (?:any of )?(?:this|these|the following))?"
    r"|(?:what|things) (?:you |to )?(?:must |should )?(?P<what>not|never|avoid)(?: to)?(?: do)?"
    r"|don['’]?ts|(?P<forbidden>forbidden|prohibited)",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    rf"{_DENIAL} (?P<rest>use|using|edit|modify|touch|change|commit|run|call|import|add|include|delete|log"
    r"|(?!forget|hesitate)[\w ]+ (?:for|when|if))",
    re.IGNORECASE,
)
_ASIDES = re.compile(r"`[^`]*`|\([^)]*\)|[.!] .*| [—–] .*")
_SECOND_POINT = re.compile(r"[.!;:] ")
_EDGES = re.compile(r"^(?:[\W_]|\d+[.)])+|[\W_]+$|\*+")
_LONGEST_LEAD = 80


def ends_in_colon(line: str) -> bool:
    return line.rstrip("*_").endswith((":", "："))


def is_lead_in(line: str) -> bool:
    """Whether a line introduces the list below it."""
    return ends_in_colon(line) or bool(re.fullmatch(r"\W*\*\*[^*]+\*\*", line))


def ban_of(lead: str) -> str:
    """The words with which a heading or a lead-in starts each of its items, if they forbid; else ""."""
    words = _EDGES.sub("", lead) if len(lead) <= _LONGEST_LEAD else ""
    if whole := _WHOLE.fullmatch(words):
        return _opening("avoid" if whole["forbidden"] else whole["word"] or whole["modal"] or whole["what"] or "not")
    if unfinished := _UNFINISHED.fullmatch(words) if lead.rstrip("*_").endswith(":") else None:
        rest = unfinished["rest"]
        return f"{_opening(unfinished['word'] or unfinished['modal'])} {rest if ' ' in rest else rest.lower()}"
    return ""


def _opening(word: str) -> str:
    return word.capitalize() if word.casefold() in ("never", "avoid") else "Do not"


def with_ban(ban: str, item: str) -> str:
    """The item as a sentence that means the same anywhere. One that takes a side by itself stays as it is."""
    if not ban or opens_with_ban(item) or takes_a_side(_ASIDES.sub("", item)):
        return item
    is_plain_word = re.match(r"[A-Z][a-z]*(?:-[a-z]+)*(?:\s|\.?$)", item)
    return f"{ban} {item[0].lower()}{item[1:]}" if is_plain_word else f"{ban} {item}"


def without_ban(ban: str, sentence: str, like: str) -> str | None:
    """The item that says this sentence under the ban, with a capital if `like` has one. None if no item can."""
    item = sentence[len(ban) + 1 :]
    if _SECOND_POINT.search(item) or not item or with_ban(ban, item).casefold() != sentence.casefold():
        return None
    return item.capitalize()[0] + item[1:] if like[:1].isupper() and re.match(r"[a-z]+(?:\s|\.?$)", item) else item
