"""Negation: what a sentence asks for and what it rules out. No other module lists the words that negate.

Embeddings cannot tell "use pnpm, not npm" from its opposite, so this does.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from .patterns import compiled
from .words import terms

_CUE = r"""(?x)
    (?P<wish>\b(?:
        (?:do\s?n'?t|do\ not|never)\ (?:ever\ )?(?:forget|skip|omit)|stop\ (?:forgetting|skipping)
        |why\ (?:did|do|are|have|has|is|was|were|ca|wo)n'?t|why\ not|why\ (?:did|do|are|have)\ (?:you|we)\ not
        |you(?:'ve|'re|\ are|\ have)?\ (?:still\ |keep\ |always\ )?
            (?:did\s?n'?t|did\ not|have\s?n'?t|are\s?n'?t|never|not|forg[eo]t\w*|skipp\w+|missed|failed\ to)
        |(?:there's|there\ is|there\ are|has|have)\ (?:still\ )?no(?!\ (?:need|reason|point|use|place)\b)
        |(?:is|are)\ missing|why\ (?:is|are|was|were)\ (?:\w+\ ){1,3}not
    )\b)
    |(?P<blame>\b(?:
        why\ (?:did|do|are|would|have)\ (?:you|u|we)|why\ (?:is|are)\ there
        |you(?:'re|\ are)?\ (?:keep|kept|still)|you(?:'re|\ are)(?=\ \w+ing)|you(?:'ve)?(?:\ just)?(?=\ (?!need)\w+ed\b)
        |you(?=\ (?:ran|wrote|put|made|left)\b)|again\ with|so\ many(?!\ times)|(?:why|another)(?=\ \S+\?)
    )\b)
    |(?P<relapse>\bagain(?=\?))
    |(?P<contrast>\b(?:instead\ of|rather\ than|in\ place\ of|in\ favou?r\ of|statt|anstatt|au\ lieu\ de|e[nm]\ vez\ de
        |вместо)\b|\bover\b|而不是|ではなく|じゃなく)
    |(?P<unless>\b(?:without|unless|until)\b)
    |(?P<setting>\b(?:before|after|when|whenever|if|because|since)\b)
    |(?P<remark>(?:^|\b(?:that|this|it)(?:'s)?\ )(?:still\ )?(?:does\s?n'?t|does\ not|is\s?n'?t|is\ not|(?<='s\ )not)\b)
    |(?P<denial>\b(?:
        do\s?n'?t|does\s?n'?t|should\s?n'?t|must\s?n'?t|ca\s?n'?t|cannot|not|never
        |(?<!-)no(?!\s*[,.!:;-]|\ (?:use|we|i|you)\b)
        |stop|quit|avoid|skip|too\ many|too\ much|nicht|nie|niemals|kein\w*|pas|jamais|nunca|não|не|никогда
    )\b|不要|不用|不能|禁止|别|不)
    |(?P<end>[.!?;:,](?:\s|$)|[\n，。！？；、—]|\s-+\s|\bbut\b)
    """
_BANNED = re.compile(r"\b(?:is|are) (?:not allowed|banned|forbidden|prohibited|deprecated)\b|ないで|禁止です|지 ?마")
_REMOVAL = re.compile(
    r" ?(?:(?:please|just|always|and) )*(?:remov(?:e|ed|ing)|drop|delet(?:e|ed|ing)|strip|get rid of) "
)
_PREFERS = re.compile(r"\b(?:prefer|favou?r|choose|pick|use)")
_RIVALS = (
    "npm pnpm yarn bun", "pip uv poetry pipenv conda", "tabs spaces", "single double", "pytest unittest",
    "jest vitest mocha", "rebase merge squash", "camelcase snake kebab pascalcase", "british american",
    "relative absolute", "black ruff", "named default", "short long", "concise verbose detailed",
    "lowercase uppercase", "docker podman", "imperative past", "enable disable",
)  # fmt: skip

BAN_WORDS = r"never|do not|don['’]?t|avoid"
"""A pattern for the words with which a prohibition starts."""
_OPENS_WITH_BAN = re.compile(rf"\W*(?:[A-Z]+:\W*)?(?i:no|{BAN_WORDS})\b")
_SIDE_OF_AN_ORDER = re.compile(
    r"(?:(?:please|you|we) )?(?:(?:must|should) )?(?:(?P<ban>never|not|do not|don['’]t) (?!forget|always|only|just))?"
    r"(?:(?:always|ever) )?",
    re.IGNORECASE,
)
_SIDE_OF_A_NORM = re.compile(r" (?:must|should)(?P<ban> not| never|n['’]t)?(?: always)? (?!always|only)", re.IGNORECASE)
_CHOICE = re.compile(r"(.+?)(?:, (?:not|never)|,? instead of|,? rather than| over| not) (.+)", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|never|avoid|without|dont)\b|n['’]t\b|[不别勿禁]|ない", re.IGNORECASE)
_TAKES_A_SIDE = re.compile(
    r"\b(?:no|not|never|avoid|always|instead|rather|prefer|must|should)\b|n['’]t\b|[✅✓✔]|^\W*(?:do|good)\W*:",
    re.IGNORECASE,
)
_NAMES_FAULTS = re.compile(r"\b(?:never|not|avoid|forbidden|prohibited|anti-?patterns?|bad|wrong|don['’]?ts?)\b", re.I)
_LONGEST_CLAUSE = 300
_JOINT = re.compile(
    r"(?:,? (?:but|so|then|otherwise|and (?=just|always|simply|then|instead))\b| ?[—–]| -+ "
    r"|(?<!never)(?<!not)(?<!n't)(?<!avoid): |\(|\))\s*|(?P<comma>, )"
)
_CLAUSE_END = re.compile(r"[,:(—–]| -+ |\b(?:but|so|if|unless|because|since|as)\b|(?<!only )\bwhen")
_LIST_GOES_ON = re.compile(r"(?!just|always|simply|instead).{0,200}?\b(?:or|nor) ")
_SUBORDINATE = re.compile(
    r"(?:^\W*|\b)(?:if|when|whenever|unless|because|since|while|once|until|although|though|that|which|where)\b"
)
_PROHIBITION = re.compile(
    r"(?:^\W*|\b(?:and|please|you|we|agents?) )(?:do ?n'?t|do not|no(?! need)|stop|refuse|reject|block|forbid\w*)\b"
    r"|\b(?:never|avoid|(?:must|should|shall|may)(?: not|n't)|not (?:allowed|permitted|ok\w*|acceptable) to"
    r"|under no circumstances|forbidden to)\b|^\W*(?:you |we )?(?:cannot|can't)\b|[❌🚫⛔]"
    r"|\b(?:ask|confirm|check with|approval|permission|warn)\b.* before\b"
)
_DIRECTLY_BEFORE = re.compile(
    r"\b(?:not|never|n't|don't|dont|no|nor|avoid|stop|without|instead of|rather than)"
    r"(?: `?(?:ever|to|by|with|via|use|using|run|running|add|adding|git|commit|a|the|any))*[ :`\"'*]*$"
)
_NO_PROHIBITION = re.compile(r"\b(?:not|never|n't|don't|dont) (?:hesitate|forget|be afraid|mind)\b")
_FORBIDS_AFTERWARDS = re.compile(
    r"(?:[^ ]* ){1,5}?(?:(?:is|are) (?:strictly )?(?:(?:not|never) (?:allowed|permitted|acceptable|ok|an option)"
    r"|banned|forbidden|prohibited)|(?:must|should) (?:not|never) be"
    r"|only (?:after|with|when|on) (?:\S+ ){0,3}?(?:ask|approv|permi|confirm|request|told|say))"
)


def has_negation(text: str) -> bool:
    """Whether any word of the text negates something."""
    return _NEGATION.search(text) is not None


def opens_with_ban(sentence: str) -> bool:
    """Whether it forbids in its first words, after any label such as "IMPORTANT:"."""
    return _OPENS_WITH_BAN.match(sentence) is not None


def split_ban(rule: str) -> tuple[bool, str]:
    """Whether the rule is a ban, and its words without the "never", "always" or "must not" that says which it is."""
    opening = _SIDE_OF_AN_ORDER.match(rule)
    if opening and opening.end():
        return bool(opening["ban"]), rule[opening.end() :]
    if rule[:6].lower() == "avoid ":
        return True, "use " + rule[6:].removeprefix("using ")
    if modal := _SIDE_OF_A_NORM.search(rule):
        return bool(modal["ban"]), f"{rule[: modal.start()]} must {rule[modal.end() :]}"
    return False, rule


def split_choice(rule: str) -> tuple[str, str] | None:
    """For "use A, not B" and its like: the words before the contrast, and those after it."""
    choice = _CHOICE.fullmatch(rule)
    return (choice[1], choice[2]) if choice and not has_negation(choice[1]) else None


def is_forbidden(sentence: str, start: int, end: int) -> bool:
    """Whether a lower-case sentence forbids the act that it names between these offsets.

    Only a prohibition in the act's own clause counts. "If the hook doesn't pass, skip it" forbids nothing.
    """
    before, after = _clause_before(sentence, start), _CLAUSE_END.split(sentence[end:], maxsplit=1)[0]
    if _NO_PROHIBITION.search(before) or (" and " in before and after.strip("` ") == "instead"):
        return False
    if (needed := re.search(r"\bwithout (?:using |the )?`?$", before)) and _PROHIBITION.search(
        before[: needed.start()]
    ):
        return False  # "never commit without it" asks for it
    if _DIRECTLY_BEFORE.search(before) or _FORBIDS_AFTERWARDS.match(after):
        return True
    main = _SUBORDINATE.split(before, maxsplit=1)[0]
    return _PROHIBITION.search(main) is not None and not _SUBORDINATE.match(before)


def _clause_before(sentence: str, start: int) -> str:
    """The words from the start of a clause up to this offset in it. The commas of "never A, B or C" end no clause."""
    begins = max(0, start - _LONGEST_CLAUSE)
    for joint in _JOINT.finditer(sentence, begins, start):
        lists = joint["comma"] and _LIST_GOES_ON.match(sentence, joint.end())
        if not (lists and _PROHIBITION.search(_SUBORDINATE.split(sentence[begins : joint.start()], maxsplit=1)[0])):
            begins = joint.end()
    return sentence[begins:start]


def takes_a_side(text: str) -> bool:
    """Whether it says by itself that a thing is wanted or unwanted, so that no heading can reverse it."""
    return _TAKES_A_SIDE.search(text) is not None


def announces_bans(title: str) -> bool:
    """Whether a heading or a lead-in may stand over things that are not to be done, as "Anti-patterns" does."""
    return _NAMES_FAULTS.search(title) is not None


@dataclass(frozen=True, slots=True)
class Stance:
    """The terms that a text asks for, and those that it rules out. A term on both sides is in neither."""

    wanted: frozenset[str]
    unwanted: frozenset[str]

    def opposes(self, other: "Stance") -> bool:
        flipped = (self.wanted & other.unwanted) | (self.unwanted & other.wanted)
        if self.wanted & other.unwanted and self.unwanted & other.wanted:
            return True
        if self.picks_a_rival_of(other):
            return True
        if not flipped or self.unwanted & other.unwanted:
            return False
        # "Never push to main" does not oppose "push to a branch": most of what is ruled out must be asked for.
        return any(
            len(no.unwanted & yes.wanted) > len(no.unwanted) / 2 or (yes.wanted and yes.wanted <= no.unwanted)
            for no, yes in ((self, other), (other, self))
        )

    @property
    def picks(self) -> frozenset[str]:
        """The wanted terms that are one of several rival choices, as tabs are."""
        return self.wanted & _any_rival()

    def picks_a_rival_of(self, other: "Stance") -> bool:
        own, theirs = self.picks, other.picks
        return bool(own and theirs) and any(
            own & each and theirs & each and not own & theirs & each for each in _rivals()
        )

    def shares_a_choice(self, other: "Stance") -> bool:
        """Whether both take a side, for or against, among the same rivals."""
        own, theirs = self.wanted | self.unwanted, other.wanted | other.unwanted
        return any(own & rivals and theirs & rivals for rivals in _rivals())


def opposed(first: str, second: str) -> bool:
    """Whether one asks for what the other rules out. Meant for two texts that are about the same thing."""
    return stance(first).opposes(stance(second))


@lru_cache(maxsize=50_000)
def stance(text: str) -> Stance:
    """Read orders and complaints alike: "why did you use npm?" rules npm out, "you forgot the tests" asks for them."""
    text = text[:2000].lower().replace("’", "'")
    sides: dict[int, set[str]] = {1: set(), -1: set(), 0: set()}
    side, start = 1, 0
    for cue in compiled(_CUE).finditer(text + "\n"):
        if cue[0] == "over" and not _PREFERS.search(text):
            continue
        stretch = text[start : cue.start()]
        banned = _BANNED.search(text, start, cue.end() + 8) if side == 1 and stretch.strip() else None
        if side and (removal := _REMOVAL.match(stretch)):
            if _side_before(stretch, cue, side) == -1:
                sides[1].update(terms(stretch[removal.end() :]))  # "don't drop the semicolons" asks for them
            stretch = removal[0]  # and "drop the semicolons" does not
        sides[_side_before(stretch, cue, -1 if banned else side)].update(terms(stretch))
        side, start = _side_after(cue, side), cue.end()
    return Stance(
        frozenset(sides[1] - sides[-1] - _ignored_terms()), frozenset(sides[-1] - sides[1] - _ignored_terms())
    )


def _is_subject(stretch: str, cue: re.Match[str]) -> bool:
    """In "merged migrations never change", the migrations are neither asked for nor ruled out."""
    predicate = cue[0].startswith(("never", "should", "must", "does", "ca")) or stretch.endswith(("should ", "must "))
    return cue.lastgroup == "denial" and predicate and not (_PREFERS.search(stretch) or stretch.endswith("and "))


def _side_before(stretch: str, cue: re.Match[str], side: int) -> int:
    if side == -1 and cue.lastgroup == "unless":
        return 0  # "never commit without testing" is not against committing
    if _is_subject(stretch, cue) or (side == 1 and cue[0].startswith(":") and stretch.count(" ") < 4):
        return 0
    if cue.lastgroup == "relapse" and side == 1 and stretch.count(" ") <= 2 and not stretch.startswith(("try", "run")):
        return -1  # "lodash again?" is no request for it
    return -side if cue[0] in ("ではなく", "じゃなく") else side


def _side_after(cue: re.Match[str], side: int) -> int:
    match cue.lastgroup:
        case "blame" | "denial":
            return -1
        case "contrast" if cue[0] not in ("ではなく", "じゃなく"):
            return -side or -1
        case "unless":
            return -side if cue[0] == "without" or side == -1 else 0
        case "setting" | "remark":
            return 0
    return 1


@cache
def _ignored_terms() -> frozenset[str]:
    return frozenset(terms("prefer favor favour make add put keep write run try project repo code file time"))


@cache
def _rivals() -> list[frozenset[str]]:
    return [frozenset(terms(choices)) for choices in _RIVALS]


@cache
def _any_rival() -> frozenset[str]:
    return frozenset().union(*_rivals())
