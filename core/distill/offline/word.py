"""Wording a lesson narrowly, broadly and as a habit, from what was said."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Literal

from ...model import Choice, Wordings
from ...text.polarity import opposed, stance
from ...text.vectors import is_common
from ...text.words import terms, words
from .catalogue import Theme
from .features import LIGHT_TERMS, Sense, likeness, senses_of
from .grammar import Order, continuing, contrasted, order_of, sentence, trim

# Choosing, of the orders that a lesson's sayings give, the one that best stands alone.

_FORM_MERIT = {"order": 0.15, "ban": 0.12, "norm": 0.1, "plain": 0.08, "reminder": 0.03, "blame": 0.03, "fact": 0.03}
_GENERAL = re.compile(
    r"\b(?:always|never|(?<!and )not|avoid|every|each|before|after|when|whenever|instead|rather|only|must|should)\b",
    re.IGNORECASE,
)
_ERRAND = re.compile(
    r"(?:Find|Fix|Update|Create|Give|Review|Investigate|Implement|Remove|Delete|Rename|Move|Change|Read|Check"
    r"|Look|Ask|Show|Extract|Display|Tell|Commit|Push|Pull|Merge|Start|Continue|Try|Address|Add (?:an?|the)"
    r"|Clean up|Go through|Take a look|Make sure that the|Ensure the)\b"
)
_IN_VIEW = re.compile(r"\b(?:this|these|those) (?!repo|project|codebase|function|file|class)\w+", re.IGNORECASE)
_WEAKNESSES = (
    (re.compile(r"^(?!When|Before|After|If|For|In).* first\.$"), 0.1),  # before what?
    (re.compile(r"\b(?:it|them|back)\b"), 0.08),
    (re.compile(r"\bthe\b"), 0.04),
    (re.compile(r"\.mdc`"), 0.3),  # the rule itself is better than the name of its file
)
_ONE_OCCASION = re.compile(
    r"^Avoid (?:an?|the) |\b(?:about|on) (?:what|how|why)\b"  # one thing that was in view
    r"|\"(?:[^\" ]+ ){4}[^\"]+\""  # the text of one message
    r"|\b(?:says?|said) to\b|\b(?:previous|remaining|the wrong|any other|new behaviou?r|suggestions|rest of)\b"
    r"|^(?!When|Before|After|If|For|In)[^,;]+ [^,;]+, (?!not|never|and|or|but|so|which)"  # a remark run into it
    r"(?:\S+ ){1,3}(?:is|are|was|does)\b"
)
_ARTICLE = re.compile(r" (?:an?|the) ")
_FIRST_VERB = re.compile(r"^(?:Do not |Never |Always )?\w+")
_LONGEST = 24
_LOWER_CASE_WORD = re.compile(r"(?<= )[a-z]{5,}(?=[,;.]?(?: |$))")


@dataclass(frozen=True, slots=True)
class Candidate:
    order: Order
    source: Sense
    is_rough: bool
    """A reviewer would have to edit it: it is an errand, or belongs to one occasion, or says next to nothing."""

    @property
    def is_deliberate(self) -> bool:
        """It was put as a rule, and was not drawn from a complaint or a request."""
        if _GENERAL.search(self.order.text):
            return self.order.form not in ("blame", "reminder", "fact")
        return self.order.form in ("order", "norm") and len(terms(self.order.text)) > 2

    @property
    def is_general(self) -> bool:
        """It was said of every case, not of the one in hand."""
        return self.source.manner.is_standing_order or self.source.manner.is_norm


def shared_terms(senses: Sequence[Sense]) -> set[str]:
    """The terms that recur. What only one saying has belongs to its occasion, not to the lesson."""
    spread = Counter(term for sense in senses for term in sense.terms)
    return {term for term, count in spread.items() if count >= min(len(senses), max(2, len(senses) / 3))}


def subject_of(order: Order) -> set[str]:
    """The terms that say what an order is about. Its verb would fit many others."""
    text = order.text if order.form in ("norm", "fact") else _FIRST_VERB.sub("", order.text)
    return set(terms(text)) - LIGHT_TERMS


def candidates(senses: Sequence[Sense], shared: set[str]) -> list[Candidate]:
    """The orders that can be made of the sayings, with the one that best speaks for them all first."""
    made = {_respelt(sense.order): sense for sense in senses if sense.order}
    made |= _contrasts(made, shared)
    if not made:
        return []
    found = [
        Candidate(order, sense, _is_rough(order, sense) or _strays(order, sense, senses))
        for order, sense in made.items()
    ]
    central = likeness(senses_of([order.text for order in made]), senses).mean(axis=1).tolist()
    ranked = sorted(zip(found, central, strict=True), key=lambda pair: -pair[1] - _merit(pair[0], shared))
    return [candidate for candidate, _ in ranked]


def _contrasts(made: dict[Order, Sense], shared: set[str]) -> dict[Order, Sense]:
    """A ban from one saying together with the remedy from another, where the remedy's saying names the same fault."""
    return {
        both: sense
        for ban in made
        for use, sense in made.items()
        if (both := contrasted(ban, use)) and both.text and stance(ban.text).unwanted & shared & sense.terms
    }


def _merit(candidate: Candidate, shared: set[str]) -> float:
    order = candidate.order
    own, side = set(terms(order.text)), stance(order.text)
    covered = len(own & shared) / max(len(shared), 1)
    gains = 0.3 * covered + _FORM_MERIT[order.form] + 0.1 * candidate.is_general
    gains += 0.2 * bool((side.wanted and side.unwanted) or ", not " in order.text)
    gains += 0.15 * order.text.startswith("When") + 0.12 * bool(_GENERAL.search(order.text))
    losses = 0.025 * len(own - shared - LIGHT_TERMS) + 0.1 * (len(own) < 3) + 0.3 * candidate.is_rough
    return gains - losses - sum(loss for weakness, loss in _WEAKNESSES if weakness.search(order.text))


def _is_rough(order: Order, sense: Sense) -> bool:
    text = order.text
    if _ONE_OCCASION.search(text) or text.count(" ") >= _LONGEST or sense.text.endswith(":"):
        return True
    if LIGHT_TERMS.issuperset(terms(text)):  # "avoid code changes" is true only with a condition that was left out
        return True
    if (
        order.form in ("plain", "reminder", "norm", "order")
        and not sense.manner.is_standing_order
        and _IN_VIEW.search(order.draft)
    ):
        return True
    if order.form == "norm" and "passing" in sense.manner.cues and not sense.manner.is_standing_order:
        return True  # "the export should work now"
    if _GENERAL.search(text) or sense.manner.is_standing_order:
        return False
    return _ERRAND.match(text) is not None or (sense.manner.is_task and _ARTICLE.search(text) is not None)


def _strays(order: Order, source: Sense, senses: Sequence[Sense]) -> bool:
    """Whether the other sayings hardly mention what it is about, so that it does not speak for them."""
    about = subject_of(order)
    others = [sense for sense in senses if sense is not source]
    mentioned = len(about & {term for sense in others for term in sense.terms})
    if others and order.form == "fact" and not source.manner.is_standing_order:
        return 2 * mentioned < len(about)  # nothing but its being said again tells a fact from a passing remark
    if len(others) < 2 or source.manner.is_norm or any(sense.theme == source.theme >= 0 for sense in others):
        return False
    return 4 * mentioned < len(about)


def _respelt(order: Order) -> Order:
    """Two swapped letters are put back. Any other slip might be a name."""
    text = order.text.removesuffix(".")
    mended = text if "`" in text else _LOWER_CASE_WORD.sub(lambda word: _unswapped(word[0]), text)
    return order if mended == text else Order(mended, order.form)


def _unswapped(word: str) -> str:
    if is_common(word) or is_common(word[:-1]) or is_common(word[:-2]):
        return word
    swaps = (f"{word[:at]}{word[at + 1]}{word[at]}{word[at + 2 :]}" for at in range(1, len(word) - 1))
    return next(filter(is_common, swaps), word)


# Wording a lesson that was not given in English. Nothing offline can translate it, and agents read any language.

_PREAMBLE = re.compile(
    r"""^(?:(?:
        我?(?:都|已经|之前|不是|刚才|早就)*(?:跟你|和你|给你)?(?:说过|说了|告诉过你)(?:很多次|多少次|多少遍|你)?了?吗?
        |再说一[遍次]|请?记住|不对|(?:前にも|さっきも|何度も)言(?:った|いました)(?:けど|が|よね)?
        |(?:(?:ya\ )?te\ (?:lo\ )?(?:dije|he\ dicho)|(?:eu\ )?já\ (?:te\ )?(?:disse|falei))(?:\ que)?\b
        |ich\ habe?\ (?:es\ |dir\ |doch\ |schon\ )+gesagt\b|je\ t['’]ai\ (?:déjà\ )?dit(?=\ ?[,:])
        |я\ (?:же|уже)\ говорила?\b|(?:por\ favor|bitte|пожалуйста|otra\ vez|de\ novo)\b|(?:nein|não|non|нет)(?=,)
    )[\s,:.!，：。！、？]*)+""",
    re.IGNORECASE | re.VERBOSE,
)
_FULL_WIDTH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_QUESTION = re.compile(r"[?？]|为什么|怎么|なぜ|なんで")
_HABIT = "Treat each correction as a standing rule, in whatever language it was given."


def untranslated(senses: Sequence[Sense]) -> Wordings:
    """The user's fullest sentence, without its "I told you"."""
    central = likeness(senses, senses).mean(axis=1).tolist()
    said = max(zip(senses, central, strict=True), key=lambda pair: pair[1] + _merit_foreign(pair[0].text))[0].text
    said = (trim(_PREAMBLE.sub("", said)) or said).rstrip("。！？") or said
    rule = f"{said}。" if _FULL_WIDTH.search(said) else sentence(said)
    return Wordings(rule, f"In this and every similar case: {rule}", _HABIT)


def _merit_foreign(said: str) -> float:
    side = stance(_PREAMBLE.sub("", said))
    return 0.15 * bool(side.wanted and side.unwanted) - 0.3 * bool(_QUESTION.search(said))


# The broad wording and the habit for an order that belongs to no theme, from the shape of the order.

_TOOLS = "Find out which tools a project uses, from its lockfiles and configuration, before running any."
_STYLE = "Match the style of the surrounding code and of the project's formatter."
_JOBS = (
    ("pnpm npm yarn bun", "every JavaScript package and script command, in docs and CI too", "Tools", _TOOLS),
    ("uv pip poetry pipenv conda", "every Python package and environment command, in docs and CI too", "Tools", _TOOLS),
    ("pytest unittest", "writing and running all Python tests", "Testing", _TOOLS),
    ("vitest jest mocha", "writing and running all JavaScript tests", "Testing", _TOOLS),
    ("ruff black flake8 pylint", "checking and formatting all Python code", "Tools", _TOOLS),
    ("biome eslint prettier", "checking and formatting all JavaScript code", "Tools", _TOOLS),
    ("docker podman", "every container command", "Tools", _TOOLS),
    ("rg ripgrep grep", "every search through files", "Tools", _TOOLS),
    ("tabs spaces", "indentation in every file", "Code style", _STYLE),
)
_ABOUT_TOOLS = "prefer install add run dependencies manager project repo indent indenting"


def tool_choice(order: str) -> tuple[Wordings, str] | None:
    """Wordings and a section, if about all that the order does is to pick a well-known tool for its job."""
    wanted = stance(order).wanted
    for tools, job, section, habit in _JOBS:
        chosen = {word for word in words(order) if word in tools.split() and wanted.issuperset(terms(word))}
        if len(chosen) == 1 and len(set(terms(order)) - set(terms(f"{tools} {job} {_ABOUT_TOOLS}"))) <= 1:
            return Wordings(order, f"Use {chosen.pop()} for {job}.", habit), section
    return None


def broadened(rule: str) -> str:
    """The rule for more cases than those in which it was given."""
    return _framed_frames("broad", rule)


def habit_behind(rule: str) -> str:
    """The way of working that would have made the rule needless."""
    return _framed_frames("habit", rule)


def _framed_frames(kind: Literal["broad", "habit"], rule: str) -> str:
    text = continuing(rule).removesuffix(".")
    made = (sentence(found.expand(frame)) for shape, frame in _frames()[kind] if (found := shape.fullmatch(text)))
    return next(wording for wording in made if wording != rule)


@cache
def _frames() -> dict[str, list[tuple[re.Pattern[str], str]]]:
    table = tomllib.loads(files(__package__).joinpath("frames.toml").read_text("utf-8"))
    parts = table.pop("parts")

    def compiled(shape: str) -> re.Pattern[str]:
        return re.compile(re.sub("|".join(parts), lambda part: parts[part[0]], shape), re.DOTALL)

    return {kind: [(compiled(each["shape"]), each["frame"]) for each in frames] for kind, frames in table.items()}


_NEAR_THEME = 0.42
_NEAR_THEME_ALONE = 0.52
"""The nearness that is asked when only one saying holds the theme's keywords."""
_NEEDS_CONTEXT = re.compile(r"\b(?:everywhere|too|so (?:many|much)|wrong|more|another|entire)\b| first\.$")
_LIMIT = re.compile(r" (?:in|inside|for|when|before|after)(?: [^ ,;]+){1,4}$")
_LIMITED = re.compile(r"\b(?:when|whenever|if|unless)\b", re.IGNORECASE)
_BAN = re.compile(r"(?:Do not|Never) ")
_TRIED = 24


@dataclass(frozen=True, slots=True, kw_only=True)
class Worded:
    wordings: Wordings
    suggested: Choice = "a"
    section: str = ""
    is_fact: bool = False
    is_stock: bool = False
    """The suggested wording is a theme's, not the user's."""
    is_rough: bool = False
    """The suggested wording would need an edit."""


def word(senses: Sequence[Sense], *, insist: bool = False) -> Worded | None:
    """None if nothing decent can be made of it. To `insist` is to take a framed quotation over nothing."""
    senses = senses[:_TRIED]
    if 2 * sum(sense.manner.form != "foreign" for sense in senses) < len(senses):
        return Worded(wordings=untranslated(senses))
    shared = shared_terms(senses)
    found = candidates(senses, shared)
    if theme := _theme_of(senses, shared, is_worded=any(not each.is_rough for each in found)):
        found = [each for each in found if _beats_narrow(each, theme, shared)]
    if found and (choice := tool_choice(found[0].order.text)):
        return Worded(wordings=choice[0], section=choice[1])
    if theme:
        return _themed(theme, found[0], shared) if found else _stock(theme, senses)
    if found:
        return _unthemed(found[0], [each for each in found[1:] if not each.is_rough])
    return Worded(wordings=_framed(_most_central(senses))) if insist else None


def _unthemed(best: Candidate, others: Sequence[Candidate]) -> Worded:
    """What the user said on other occasions narrows or widens the best order better than any frame does."""
    rule = best.order.text
    worded = Worded(wordings=_around(rule), is_fact=best.order.form == "fact", is_rough=best.is_rough)
    for other in (each.order.text for each in others):
        if _narrows(other, rule):
            return replace(worded, wordings=Wordings(other, rule, worded.wordings.c), suggested="b")
        if broad := other if _narrows(rule, other) else _both_sides(rule, other):
            return replace(worded, wordings=Wordings(rule, broad, worded.wordings.c))
    for each in others:
        if _is_a_case_of(each, best):
            return replace(worded, wordings=Wordings(each.order.text, rule, worded.wordings.c), suggested="b")
        if _is_a_case_of(best, each):
            return replace(worded, wordings=Wordings(rule, each.order.text, worded.wordings.c))
    return worded


def _is_a_case_of(narrow: Candidate, broad: Candidate) -> bool:
    """Whether one was said of the case in hand and the other of all such cases, with no remedy lost between them."""
    case, norm = subject_of(narrow.order), subject_of(broad.order)
    if narrow.is_general or not narrow.is_deliberate or not broad.is_general or ";" in narrow.order.text:
        return False
    return bool(case & norm and case - norm) and not _LIMITED.search(broad.order.text)


def _narrows(rule: str, other: str) -> bool:
    """Whether it is the other order, held to a place or an occasion."""
    limit = _LIMIT.search(rule)
    if limit is None or re.search("[,;]", rule + other) or bool(stance(rule).unwanted) != bool(stance(other).unwanted):
        return False
    return set(terms(rule[: limit.start()])) - LIGHT_TERMS == set(terms(other)) - LIGHT_TERMS


def _both_sides(rule: str, other: str) -> str:
    """A ban from one saying and its remedy from another, as one sentence, or ""."""
    ban, remedy = (rule, other) if _BAN.match(rule) else (other, rule)
    own, theirs = set(terms(ban)) - LIGHT_TERMS, set(terms(remedy)) - LIGHT_TERMS
    if not _BAN.match(ban) or stance(remedy).unwanted or re.search("[,;]", ban + remedy) or opposed(ban, remedy):
        return ""
    return f"{remedy[:-1]}; {continuing(ban)}" if own & theirs and own - theirs and theirs - own else ""


def _around(rule: str) -> Wordings:
    return Wordings(rule, broadened(rule), habit_behind(rule))


def _theme_of(senses: Sequence[Sense], shared: set[str], *, is_worded: bool) -> Theme | None:
    """The theme that most of the sayings name and come near to, and that they do not oppose."""
    kin = [sense for sense in senses if sense.kinship.named]
    if not kin:
        return None
    theme = Counter(sense.kinship.theme for sense in kin).most_common(1)[0][0]
    kin = [sense for sense in kin if sense.kinship.theme is theme]
    near = _NEAR_THEME if len(kin) > 1 else _NEAR_THEME_ALONE
    if len(kin) < 0.45 * len(senses) or max(sense.kinship.nearness for sense in kin) < near:
        return None
    telling = shared - LIGHT_TERMS
    if is_worded and 2 * len(telling & theme.vocabulary) < len(telling):
        return None  # a keyword matched, and the lesson is about something else
    defiant = sum(sense.defies_theme for sense in kin)
    return None if defiant and 3 * defiant >= sum(sense.order is not None for sense in kin) else theme


def _beats_narrow(candidate: Candidate, theme: Theme, shared: set[str]) -> bool:
    """The theme's own narrow wording is better than a task, or an order that is mostly about its occasion."""
    text, sense = candidate.order.text, candidate.source
    if candidate.is_rough or words(text) == words(theme.rule):
        return False
    stray = set(terms(text)) - shared - theme.vocabulary - LIGHT_TERMS
    on_topic = sense.kinship.theme is theme and not sense.defies_theme
    is_rule = not sense.manner.is_task and not _NEEDS_CONTEXT.search(text)
    return candidate.is_general or (on_topic and is_rule and len(stray) <= 2)


def _stock(theme: Theme, senses: Sequence[Sense]) -> Worded:
    """The theme's rule is suggested unless its narrow wording is plainly what was said."""
    narrow, broad = likeness(senses_of([theme.narrow, theme.rule]), senses).mean(axis=1)
    wordings = Wordings(theme.narrow, theme.rule, theme.habit)
    return Worded(
        wordings=wordings, suggested="a" if narrow > broad + 0.1 else "b", section=theme.section, is_stock=True
    )


def _themed(theme: Theme, best: Candidate, shared: set[str]) -> Worded:
    """The user's own order is suggested when it is deliberate, or has particulars that the theme lacks."""
    text = best.order.text
    own = set(terms(text))
    particular = bool((own & shared) - theme.vocabulary - LIGHT_TERMS) or bool(re.search(r'["`]|^When ', text))
    deliberate = best.is_deliberate and len(own - LIGHT_TERMS) >= 2 and (best.is_general or len(own - shared) <= 2)
    is_own = particular or deliberate
    wordings = Wordings(text, theme.rule, theme.habit)
    return Worded(wordings=wordings, suggested="a" if is_own else "b", section=theme.section, is_stock=not is_own)


def _most_central(senses: Sequence[Sense]) -> str:
    return senses[int(likeness(senses, senses).mean(axis=1).argmax())].text


def _framed(said: str) -> Wordings:
    """For a critique that must have a proposal. An order is kept as it is; a complaint becomes a check."""
    resolved = order_of(re.sub(r"\b(?:it|this)\b(?!')", "the answer", said, flags=re.IGNORECASE))
    if resolved and resolved.text and resolved.form != "fact":
        return _around(resolved.text)
    quoted = f"“{trim(said) or said}”"
    habit = "Check new work against the faults that were found in earlier work."
    if resolved and resolved.form in ("plain", "order", "ban", "norm"):
        return Wordings(f"Keep to this instruction: {quoted}.", f"In this and every similar case: {quoted}.", habit)
    check = "Before finishing, check the work for"
    return Wordings(f"{check} this fault: {quoted}.", f"{check} any fault of this kind: {quoted}.", habit)
