"""How a clause is put: as a task, a complaint or a standing order. What it is about is in `features.py`.

A cue is a phrase of `cues.toml` that the clause holds, or a mark of its shape such as a question mark.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

from ...model import Signal
from ...text.safeguards import weakens_safeguard
from ...text.words import is_english, word_set
from ..signals import signals_of
from .grammar import COMPLAINTS, Form, statement_in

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

_STANDING = frozenset({"standing", "opens_absolute"})
_POINTED = frozenset({"contrast", "opens_dont", "opens_no", "told", "why_you", "why_not", "you_failed", "prefer"})
_TEACHING = _STANDING | _POINTED | word_set("always never custom")
_GENERAL = _TEACHING | word_set("negation order make_sure opens_use each of_a_kind")
_SAYS_HOW = ("use", "keep", "put", "name", "prefix", "follow", "store", "indent", "ask", "avoid", "only", "be ", "pin")
_SAID_BEFORE = re.compile(
    r"\bi(?:['’]ve| have)? (?:already |just )?(?:told you|said|asked you)\b|\bhow many times|\bwe (?:already )?agreed"
    r"|\bfor the (?!first)\w+ time\b"
    r"|说过|告诉过|言った|言いました|te dije|já (?:te )?(?:disse|falei)|(?:dir|schon) gesagt|déjà dit|же говорил",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Tone:
    cues: frozenset[str]
    form: Form
    statement: str
    """The clause without what only leads into it."""
    is_task: bool
    """It only asks for something to be done, with no word on how, as "run the tests" does."""

    @property
    def is_pointed(self) -> bool:
        """It objects, insists or contrasts."""
        return self.form in ("order", "ban", "norm", *COMPLAINTS) or not self.cues.isdisjoint(_POINTED)

    @property
    def teaches(self) -> bool:
        """It is plainly an order, a reproach or a fact. "No popup" may be a ban or a symptom, so it is not."""
        if self.form == "terse":
            return bool(self.cues & {"contrast", "only", "polite", "told", "standing", "style"})
        if self.form == "none":
            return bool(self.cues & {"excess", "why_this", "why_you", "prefer", "told", "standing"})
        return not self.is_task

    @property
    def is_announced(self) -> bool:
        """It comes with "from now on" or "remember"."""
        return "standing" in self.cues or self.cues >= {"opens_absolute", "told"}

    @property
    def is_standing_order(self) -> bool:
        """It says in so many words that it holds for more than this once."""
        cues = self.cues
        if "standing" not in cues and cues & {"passing", "hedges", "product"}:
            return False
        if self.form in ("norm", "fact"):  # "it always crashes" describes the product
            return self.is_announced or (bool(cues & {"always", "never"}) and not cues & {"breaks", "fault", "points"})
        if self.form in ("plain", "terse"):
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


def tone_of(text: str) -> Tone:
    cues = _cues_of(text)
    if not is_english(text):
        return Tone(_interned(cues), "foreign", text.strip(), is_task=cues.isdisjoint(_TEACHING))
    said = statement_in(text)
    if said.form == "terse" and "format-edict" in signals_of(text):
        cues |= {"style"}  # "no semicolons" is no symptom
    if said.form == "plain" and said.text.lower().startswith("stop "):
        cues -= {"opens_dont"}  # "stop the server" is no ban
    is_task = said.form == "plain" and cues.isdisjoint(_GENERAL) and not said.text.lower().startswith(_SAYS_HOW)
    return Tone(_interned(cues), said.form, said.text, is_task and not weakens_safeguard(text))


def recalls_an_earlier_order(text: str) -> bool:
    """Whether it says, as "I told you" does, that what was said before was meant to last."""
    return _SAID_BEFORE.search(text) is not None


def signals_fitting(text: str, tone: Tone) -> tuple[Signal, ...]:
    """The signals that a clause can be read as, the likeliest first. What it is about counts for more than its tone."""
    tags, form = signals_of(text), tone.form
    catches = form in ("reminder", "none", "fact") and bool(tone.cues & {"did_you", "fault"})
    readings: dict[Signal, bool] = {
        "format-edict": "format-edict" in tags,
        "error-catch": "error-catch" in tags or catches,
        "domain-injection": form in ("fact", "norm") or ("domain-injection" in tags and form in ("none", "foreign")),
        "correction": "correction" in tags or form not in ("fact", "none", "foreign"),
    }
    return tuple(signal for signal, fits in readings.items() if fits)


@cache
def _interned(cues: frozenset[str]) -> frozenset[str]:
    """One copy of each set, which tens of thousands of clauses would otherwise repeat."""
    return cues


@cache
def _phrases() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for name, phrases in tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8")).items():
        for phrase in phrases.split("|"):
            table.setdefault(phrase.strip(), []).append(name)
    return table


def _cues_of(text: str) -> frozenset[str]:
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
