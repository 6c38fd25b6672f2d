"""What a sentence is about, in the form in which sentences are compared."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...model import Signal
from ...text.polarity import Stance, stance
from ...text.safeguards import weakens_safeguard
from ...text.vectors import WIDTH, Vectors, embed_content, unit
from ...text.words import is_english, terms, word_set
from ..signals import signals_of
from .catalogue import Kinship, defies, kinships
from .grammar import Form, Order, order_of

# How a clause is said: the phrases of `cues.toml` that it holds, and a few marks of its shape.

_TOKEN = re.compile(r"[^\W_]+|,")
_FILLERS = word_set(", ok okay and also but so then oh please pls hmm well yeah actually again btw hey um uh just plus")
_SHAPES = {
    "question": re.compile(r"[?？]"),
    "exclaims": re.compile(r"[!！]"),
    "shouts": re.compile(r"\b(?:NOT?|NEVER|ALWAYS|DON'?T|STOP|MUST|ONLY|ALL|ANY)\b|\b[A-Z]{2,} [A-Z]{2,} [A-Z]{2,}"),
    "code": re.compile(r"[`_/]|[a-z][A-Z]"),
    "number": re.compile(r"\d"),
    "of_a_kind": re.compile(  # "wrap errors with", not "wrap the errors with"
        r"^(?:[Pp]lease )?[A-Za-z]+ (?:(?!the|some|th[eo]se|my|our|more|two)[a-z]+ )?(?!this)[A-Za-z]+[^\Wsu]s "
        r"(?:with|as|in|using|by|under|at|to|through|\w+ly)\b"
        r"|^(?:[Pp]lease )?(?:[Rr]e(?:spond|ply)|[Aa]nswer|[Ww]rite|[Ii]ndent) (?:in|with|as|using) "
    ),
    "link": re.compile(r"https?:|\[Image"),
    "you_did": re.compile(r"\b[Yy]ou (?:just )?(?:(?!need)\w+ed|made|did|wrote|put|ran|broke|said)\b"),
    "third_person": re.compile(
        r"\b[Ii]t (?:should|needs|will|would|is|was|does)|^[Tt]he \w+ (?:\w+ )?(?:should|is|are)\b"
    ),
}
_UNSPACED = {
    "standing": "以后|今后|从现在|每次|今後|これから|毎回|앞으로",
    "always": "总是|始终|一律|必须|常に|必ず|항상",
    "never": "永远不|绝不|禁止|絶対|절대",
    "opens_absolute": "^(?:以后)?[，,]?(?:请|都)?(?:始终|一律|务必|永远|禁止|绝对不)|^以后[，,]?(?:请|都)"
    "|(?:必ず|常に|絶対).*(?:ください|て$|こと)|항상.*(?:해|줘|세요)",
    "opens_dont": "不要|别用|别再|不许|不能用|ないで|やめて|지 ?마",
    "contrast": "而不是|改用|ではなく|じゃなく|말고|대신",
    "told": "我说过|说了|记住|言った|말했",
    "custom": "我们用|我们使用|这个项目|このプロジェクト",
}
_UNSPACED_CUES = {name: re.compile(pattern) for name, pattern in _UNSPACED.items()}


@cache
def _phrases() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for name, phrases in tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8")).items():
        for phrase in phrases.split("|"):
            table.setdefault(phrase.strip(), []).append(name)
    return table


def cues_of(text: str) -> frozenset[str]:
    tokens = _TOKEN.findall(text.lower().replace("'", "").replace("’", ""))
    found = {name for name, pattern in _SHAPES.items() if pattern.search(text)}
    if not text.isascii():
        found.update(name for name, pattern in _UNSPACED_CUES.items() if pattern.search(text))
    pairs = [*map(" ".join, pairwise(tokens))]
    grams = [*tokens, *pairs, *map(" ".join, zip(pairs, tokens[2:], strict=False))]
    for at, token in enumerate(tokens):
        grams += [f"^ {token}", "^ " + " ".join(tokens[at : at + 2])]
        if token not in _FILLERS and tokens[at + 1 : at + 2] != [","]:
            break
    phrases = _phrases()
    return frozenset(found.union(*(phrases[gram] for gram in phrases.keys() & grams)))


# How a clause is put: as a task, a complaint or a standing order, and with which signals.

_STANDING = frozenset({"standing", "opens_absolute"})
_POINTED = frozenset({"contrast", "opens_dont", "opens_no", "told", "why_you", "why_not", "you_failed", "prefer"})
_GENERAL = _STANDING | _POINTED | word_set("always never order make_sure negation opens_use custom each of_a_kind")
_SAYS_HOW = ("use", "keep", "put", "name", "prefix", "follow", "store", "indent", "ask", "avoid", "only", "be ", "pin")
_DEED = "use|do|add|allow|write|put|import|mock|edit|touch|modify|change|rename|commit|push|merge|squash|rebase|deploy"
"""What is left undone by choice. "We don't check the length" is more often the report of a bug."""
_CUSTOM = re.compile(
    rf"(?:^\W*(?:\w+\W+)?|[.;?!] )we (?:don't|dont|do not) (?:{_DEED}) (?!(?:the|this|that|it|them|any\w*)\b)"
    r"|\b(?:we|project|repo) (?:only )?uses? [^.;]+ (?:not|instead of|rather than) "
    r"|\bin (?:this|our) (?:repo|repository|project|codebase|team),? we\b"
    r"|\b(?:without (?:asking|checking with)|unless i (?:\w+ly )?(?:ask|say|tell))\b"
)
_OF_EVERY_CASE = re.compile(
    r"(?:Every|Each|All|Any|Anything|Everything) (?!one|of)(?:\S+ ){0,4}(?:must|should|needs?|go|goes|belongs?)\b"
    r"|(?!The |Users? |An? )(?:\S+ ){1,4}(?:(?:should|must) (?:always|never)|always (?:go|goes|belongs?))\b"
)
_ON_SCREEN = re.compile(
    r"\b(?:show|shown|see|appear|display\w*|visible|click\w*|open|able to|buttons?|screens?|the new)\b"
)
"""Words of a requirement for the product, which is put as a norm is."""
_SAID_BEFORE = re.compile(
    r"\bi(?:'ve| have)? (?:already |just )?(?:told you|said|asked you)\b|\bhow many times|\bfor the \w+ time\b"
    r"|\byou keep \w+ing|\bwe (?:already )?agreed|^\W*(?:once |yet )?again\b"
    r"|说过|告诉过|言った|言いました|te dije|já (?:te )?(?:disse|falei)|(?:dir|schon) gesagt|déjà dit|же говорил"
)


@dataclass(frozen=True, slots=True)
class Manner:
    cues: frozenset[str]
    form: Form | Literal["none", "foreign"]
    attempt: Order | None
    is_task: bool
    """It only asks for something to be done, with no word on how, as "run the tests" does."""
    is_norm: bool = False
    """It says what is done here, or what holds in every case: "we don't squash", "every route needs a test"."""

    @property
    def is_pointed(self) -> bool:
        """It objects, insists or contrasts."""
        return self.form in ("order", "ban", "blame", "reminder", "norm") or not self.cues.isdisjoint(_POINTED)

    @property
    def is_announced(self) -> bool:
        """It comes with "from now on" or "remember"."""
        return "standing" in self.cues or self.cues >= {"opens_absolute", "told"}

    @property
    def is_standing_order(self) -> bool:
        """It is plainly meant for more than this once."""
        cues = self.cues
        if "standing" not in cues and cues & {"passing", "hedges", "product"}:
            return False
        if self.form in ("norm", "fact"):  # "it always crashes" describes the product
            return self.is_announced or (bool(cues & {"always", "never"}) and not cues & {"breaks", "fault", "points"})
        if self.form == "plain":
            return bool(cues & _STANDING) or "never" in cues
        if self.form == "foreign":  # with no grammar to tell an order from a report, two cues must agree
            return "opens_absolute" in cues or ("standing" in cues and bool(cues & {"always", "never", "opens_dont"}))
        return self.form in ("order", "ban") and bool(cues & (_STANDING | {"always", "never"}))

    @property
    def finds_fault(self) -> bool:
        """For an evaluator's clause: it does more than praise or describe."""
        if "no_fault" in self.cues:
            return False
        if "praise" in self.cues and "negation" not in self.cues and self.form in ("none", "fact", "blame"):
            return False
        return self.form not in ("none", "fact") or bool(self.cues & {"fault", "negation", "excess", "contrast"})


def manner_of(text: str) -> Manner:
    cues = _shared(cues_of(text))
    if not is_english(text):
        return Manner(cues, "foreign", None, is_task=False)
    order = order_of(text)
    if order is None:
        return Manner(cues, "none", None, is_task=False)
    is_task = order.form == "plain" and cues.isdisjoint(_GENERAL) and not order.draft.lower().startswith(_SAYS_HOW)
    is_task = is_task and not weakens_safeguard(text)
    return Manner(cues, order.form, order, is_task, _is_norm(text, order, cues))


def _is_norm(text: str, order: Order, cues: frozenset[str]) -> bool:
    if order.form not in ("norm", "order", "ban") or cues & {"passing", "hedges", "question", "breaks"}:
        return False
    if order.form == "norm":
        return _OF_EVERY_CASE.match(order.text) is not None and not _ON_SCREEN.search(order.text)
    return _CUSTOM.search(text.lower().replace("’", "'")) is not None and not cues & {"product"} and bool(order.text)


@cache
def _shared(cues: frozenset[str]) -> frozenset[str]:
    """One copy of each set, which tens of thousands of clauses would otherwise repeat."""
    return cues


def complains_of_repeating(text: str) -> bool:
    """Whether it says that this is not the first time. "Run it again" only asks for a second go."""
    text = text.lower().replace("’", "'")
    again = re.search(r"(?<!try )\bagain\b", text) and manner_of(text).form != "plain"
    return bool(again or _SAID_BEFORE.search(text))


def signals_fitting(text: str, manner: Manner) -> tuple[Signal, ...]:
    """The signals that a clause can be read as, the likeliest first. What it is about counts for more than its tone."""
    tags, form = signals_of(text), manner.form
    catches = form in ("reminder", "none", "fact") and bool(manner.cues & {"did_you", "fault"})
    readings: dict[Signal, bool] = {
        "format-edict": "format-edict" in tags,
        "error-catch": "error-catch" in tags or catches,
        "domain-injection": form in ("fact", "norm") or ("domain-injection" in tags and form in ("none", "foreign")),
        "correction": "correction" in tags or form not in ("fact", "none", "foreign"),
    }
    return tuple(signal for signal, fits in readings.items() if fits)


COSINE_SHARE = 0.55
"""The part of likeness that comes from embeddings. The rest is the share of terms in common."""
SAME_THEME = 0.4
"""How much of the remaining distance is closed when two sentences name the same theme."""
OTHER_THEME = 0.7
"""What is left of likeness when they name different ones."""

LIGHT_TERMS = frozenset(
    terms(
        """make add fix change update create code file first work run check ensure new look try see put keep take give
        think know good right wrong time next last proper properly correct follow seem start set show tell say come
        stuff bit lot more less many better ahead current possible repo project codebase goes everything"""
    )
)
"""Terms that turn up whatever the lesson."""

_RULE_FILE = re.compile(r"\b(?:claude|agents|gemini)\.md\b", re.IGNORECASE)
"""To name the instruction file shows that there is a lesson, and says nothing of which."""
_POINTS_OUT = re.compile(r"^\W*(?:(?:but|and|so) )?(?:why|another|this|that|these|those|you)\b|\w again\b", re.I)
_BLOCK = 250


@dataclass(frozen=True, eq=False)
class Sense:
    """What costs time is worked out when first asked for: a run looks closely at few of the stored clauses."""

    text: str
    vector: Vectors
    kinship: Kinship
    theme: int
    """The number of the theme that it names, or -1."""

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(_RULE_FILE.sub("", self.text)))

    @cached_property
    def manner(self) -> Manner:
        return manner_of(self.text)

    @cached_property
    def signals(self) -> tuple[Signal, ...]:
        return signals_fitting(self.text, self.manner)

    @cached_property
    def order(self) -> Order | None:
        """The rule that can be made of it, if any."""
        attempt = self.manner.attempt
        return attempt if attempt and attempt.text else None

    @cached_property
    def stance(self) -> Stance:
        """That of its order if it has one, which is plainer than the complaint."""
        return stance(self.order.text if self.order else self.text)

    def opposes(self, other: "Sense") -> bool:
        if self.theme == other.theme >= 0 and self.order and other.order and self.defies_theme != other.defies_theme:
            return True
        return self._takes_a_side and other._takes_a_side and self.stance.opposes(other.stance)

    @cached_property
    def _takes_a_side(self) -> bool:
        """To point at a thing is not to ask for it: "why all the globals?" does not oppose "avoid globals"."""
        return bool(self.order or self.stance.unwanted or not _POINTS_OUT.search(self.text))

    @cached_property
    def defies_theme(self) -> bool:
        return self.order is not None and defies(self.kinship.theme, self.order.text)


def senses_of(texts: Sequence[str]) -> list[Sense]:
    vectors = embed_content([_RULE_FILE.sub("", text) for text in texts])
    return [
        Sense(text, vector.copy(), kin, kin.theme.number if kin.named else -1)
        for text, vector, kin in zip(texts, vectors, kinships(texts, vectors), strict=True)
    ]


def likeness(rows: Sequence[Sense], columns: Sequence[Sense]) -> Vectors:
    """From 0 to 1 for each pair, for a few dozen sentences at a time. It does not know polarity."""
    places = {term: at for at, term in enumerate({term for sense in (*rows, *columns) for term in sense.terms})}
    cosines = np.array([sense.vector for sense in rows]) @ np.array([sense.vector for sense in columns]).T
    shared = _term_rows(rows, places) @ _term_rows(columns, places).T
    plain = COSINE_SHARE * np.maximum(cosines, 0) + (1 - COSINE_SHARE) * shared
    down, across = np.array([[sense.theme] for sense in rows]), np.array([sense.theme for sense in columns])
    themed = np.where(down == across, plain + (1 - plain) * SAME_THEME, plain * OTHER_THEME)
    return np.where((down >= 0) & (across >= 0), themed, plain)


def _term_rows(senses: Sequence[Sense], places: dict[str, int]) -> Vectors:
    rows = np.zeros((len(senses), len(places)), np.float32)
    down = [row for row, sense in enumerate(senses) for _ in sense.terms]
    held = [term for sense in senses for term in sense.terms]
    rows[down, [places[term] for term in held]] = [0.5 if term in LIGHT_TERMS else 1 for term in held]
    return unit(rows)


class Index:
    """Many senses, among which the few that are worth comparing with another are found quickly."""

    def __init__(self, senses: Sequence[Sense] = ()) -> None:
        self.senses: list[Sense] = []
        self._vectors = np.zeros((0, WIDTH), np.float32)
        self._themes = np.zeros(0, np.int32)
        self.extend(senses)

    def extend(self, senses: Sequence[Sense]) -> None:
        start, end = len(self.senses), len(self.senses) + len(senses)
        if end > len(self._themes):
            room = end + end // 4
            self._vectors, self._themes = np.resize(self._vectors, (room, WIDTH)), np.resize(self._themes, room)
        for row, sense in enumerate(senses, start):
            self._vectors[row], self._themes[row] = sense.vector, sense.theme
        self.senses += senses

    def nearest(
        self, senses: Sequence[Sense], limit: int, floor: float, bias: NDArray[np.float32] | None = None
    ) -> list[list[int]]:
        """For each sense, up to `limit` rows whose rough likeness, plus each row's `bias`, reaches `floor`."""
        size = len(self.senses)
        if not size:
            return [[] for _ in senses]
        found = []
        for start in range(0, len(senses), _BLOCK):
            block = senses[start : start + _BLOCK]
            for sense, rough in zip(
                block, np.array([each.vector for each in block]) @ self._vectors[:size].T, strict=True
            ):
                if sense.theme >= 0:
                    rough[self._themes[:size] == sense.theme] += SAME_THEME
                if bias is not None:
                    rough += bias
                rows = np.flatnonzero(rough >= floor)
                if len(rows) > limit:
                    rows = rows[np.argpartition(-rough[rows], limit)[:limit]]
                found.append(sorted(rows.tolist()))
        return found
