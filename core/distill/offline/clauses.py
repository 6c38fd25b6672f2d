"""Cutting a turn into the clauses that a person wrote. Whole turns group by topic; clauses group by lesson."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ...text.words import terms, words

_HEAD, _TAIL = 1500, 700
"""Of a long turn only the ends are read: what lies between is nearly always pasted."""
_LONGEST = 320
_MOST = 16

_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|<([a-z][\w-]{2,40})>.*?</\1>", re.DOTALL)
_MACHINE_LINE = re.compile(
    r"\s*(?:[>$|│┃⎿●⏺✓✗×<+@]\s|[{}\]│⎿]|#{2,}|//|[-=]{3}"  # quotes, prompts, code, headings
    r"|\[?\d\d[:/-]\d\d|\d{4}-\d\d|\[?(?:INFO|WARN|DEBUG|ERROR|FAIL|PASS)\b|npm (?:ERR|WARN)"  # logs
    r'|at \S+ \(|File "|\S+:\d+:|\w*(?:Error|Exception):|(?:error|warning|fatal|panic|hint)(?:\[\w+\])?:)'  # errors
)
_DOCUMENT = re.compile(r"^(?:#{1,4} |\s*(?:[-*]|\d+\.) \*\*|\*\*\w|\|.*\|$)", re.MULTILINE)
_BULLET = re.compile(r"\s*(?:[-*•#]|\(?\d{1,2}[.)]|\(?[a-h]\))\s+")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!etc\.)(?<!the [!?])\s+"
    r"|(?<=[。！？])(?!$)|(?<=\w\.\.\.)(?=\w)"
)
_JOINT = re.compile(
    r"""[,;]\s+(?=(?:and|but|then|also|plus|btw|mak(?:e|ing)\ sure|be\ sure|ensure|remember)\b)
    |\s+(?=(?:and|but)\ (?:also|then|please|make\ sure|be\ sure|ensure|remember)\b)
    |(?P<subject>,?\s+(?=and\ (?:it|you)\ (?:also\ )?(?:\w+ed|did|does|never)\b))
    |(?P<weak>[,;]\s+(?=(?:please|always|never|do\ ?n[o'’]?t|why|did\ you|you|we|i|let'?s|can\ you)\b)|;\s+
        |\s+(?=(?:and|but)\ (?:always|never|do\ ?n[o'’]?t)\b))""",
    re.VERBOSE | re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\b(?:it|them|that|those|these|this|ones?|instead)\b", re.IGNORECASE)
_OBJECTS = re.compile(r"\b(?:no|not|never|stop|why|avoid|you|again)\b|n['’]?t\b", re.IGNORECASE)
_OFFERS = re.compile(r"(?:(?:please|just|always|we|only) )*(?:use|prefer)\b", re.IGNORECASE)
_REJECTS = re.compile(r"\b(?:not|never|instead of|rather than) (.+)", re.IGNORECASE)
_LEADS_ON = re.compile(
    r"\W*(?:(?:and|also|but|so|ok|no)\W+)?"
    r"(?:when|whenever|if|before|after|once|while|for|in|from now|going|next time|as"
    r"|i (?:only|just) (?:asked|wanted))\b",
    re.IGNORECASE,
)
_ONLY_INSISTS = re.compile(
    r"(?:again|i(?:['’]ve| have)? (?:already )?(?:told you|said)(?: this| that| before| already| twice)*"
    r"|how many times (?:do i have to|must i) (?:tell you|say (?:it|this)))\W*",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    """Verbatim."""
    words: tuple[str, ...]
    place: int = 0
    """Among the clauses of its turn, from 0."""
    siblings: int = 1
    turn_length: int = 0
    pasted: bool = False
    """Its turn is laid out as a document, such as a plan or a review, which an agent probably wrote."""


def clauses_of(text: str) -> list[Clause]:
    length = len(text)
    if length > _HEAD + _TAIL:
        text = _ends(text)
    pasted = len(_DOCUMENT.findall(text)) >= 2
    pieces = [piece for line in _prose_lines(text) for piece in _split(line) if _is_prose(piece)]
    pieces = list(dict.fromkeys(pieces))
    if len(pieces) > _MOST:
        pieces = pieces[: _MOST - 5] + pieces[-5:]
    return [Clause(piece, tuple(words(piece)), at, len(pieces), length, pasted) for at, piece in enumerate(pieces)]


def _ends(text: str) -> str:
    """The start and the end, without the sentences that were cut, and with code fences still paired."""
    head, tail = text[:_HEAD], text[-_TAIL:]
    head = head[: max(head.rfind("\n"), head.rfind(". ") + 1, head.rfind("。") + 1, 0)]
    cut = re.search(r"\n|[.!?] |。", tail)
    tail = tail[cut.end() :] if cut else ""
    closing = "```" * (head.count("```") % 2)
    opening = "```" * (text.count("```", 0, len(text) - len(tail)) % 2)
    return f"{head}\n{closing}\n{opening}\n{tail}"


def _prose_lines(text: str) -> Iterator[str]:
    for line in _NOT_PROSE.sub("\n", text).splitlines():
        if line.strip() and not _MACHINE_LINE.match(line):
            bullet = _BULLET.match(line)
            yield line[bullet.end() :] if bullet else line


def _split(line: str) -> Iterator[str]:
    cuts = [(end.start(), end.end(), "") for end in _SENTENCE_END.finditer(line)]
    cuts += [(joint.start(), joint.end(), joint.lastgroup or "strong") for joint in _JOINT.finditer(line)]
    cuts = [*sorted(cuts, key=lambda cut: cut[0]), (len(line), len(line), "")]
    start = 0
    for (end, resume, joint), (next_end, _, _) in pairwise(cuts):
        if end > start and _parts(line[start:end], line[resume:next_end], joint):
            yield line[start:end].strip()
            start = resume
    yield line[start:].strip()


def _parts(left: str, right: str, joint: str) -> bool:
    """Whether two stretches say two things. "Stop using npm. We use pnpm." says one, and so does "Run it first."."""
    if joint == "subject":
        return True
    if _ONLY_INSISTS.fullmatch(left) or _ONLY_INSISTS.fullmatch(right):
        return False
    short = left.count(" ") < 18 and right.count(" ") < 9
    if short and _OFFERS.match(right) and _OBJECTS.search(left) and (joint or not _rejects_another(left, right)):
        return False
    if short and _POINTS_BACK.search(right) and len(terms(right)) <= (4 if joint else 2):
        return False
    if joint == "weak" and right.count(" ") < 2:
        return False
    if joint == "weak" and short and _OBJECTS.search(left) and not right.lower().startswith(("and", "never", "do")):
        return False
    return not joint or (left.count(" ") >= 1 + (joint == "weak") and " " in right and not _leads_on(left))


def _rejects_another(complaint: str, offer: str) -> bool:
    """Whether the offer names what it replaces, and the complaint before it was about something else."""
    rejected = _REJECTS.search(offer)
    return bool(rejected and terms(rejected[1]) and terms(complaint)) and set(terms(complaint)).isdisjoint(terms(offer))


def _leads_on(stretch: str) -> bool:
    """Whether it only sets the scene, as "when fixing a bug" does."""
    return _LEADS_ON.match(stretch) is not None and not re.search(r", \w+ |\b(?:always|never)\b", stretch)


def _is_prose(piece: str) -> bool:
    if not 2 < len(piece) <= _LONGEST or piece.endswith(("{", ");")):
        return False
    return len(_LETTER.findall(piece)) >= 0.55 * len(piece)
