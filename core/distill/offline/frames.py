"""The broad wording and the habit for an order that belongs to no theme, from the shape of the order."""

import re

from ...meaning import stance, terms
from ...meaning.words import words
from ...model import Wordings
from .grammar import VERBS, Order, continuing, gerund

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

_CHOICE = re.compile(
    r"(?:(?:Always|Only) use|Use|Prefer) ([^,;]{1,40}?),? "
    r"(?:not|never|instead of|rather than|over) ([^,;]{1,40})(?:,[^;]*)?"
)
_PLACE = re.compile(r".* (?:in|into|on|under) [^,;]+, not (?:in|into|on|under) [^,;]+")
_BAN = re.compile(r"(?:(?:Do not|Never) (\w+)|Avoid) ([^;]+)")
_STEP = re.compile(r"(?:Always )?([\w-]+) ([^;]+)")
_SUBJECT = re.compile(r"(.{3,40}?) (?:is|are|should|must|needs?|always|never|lives?|go|goes|belongs?|uses?)\b")
_OCCASION = re.compile(r"(?:When|Whenever|Before|After) (\w+ing\b[^,]*), (.+)")


def tool_choice(order: str) -> tuple[Wordings, str] | None:
    """Wordings and a section, if about all that the order does is to pick a well-known tool for its job."""
    wanted = stance(order).wanted
    for tools, job, section, habit in _JOBS:
        chosen = {word for word in words(order) if word in tools.split() and wanted.issuperset(terms(word))}
        if len(chosen) == 1 and len(set(terms(order)) - set(terms(f"{tools} {job} {_ABOUT_TOOLS}"))) <= 1:
            return Wordings(order, f"Use {chosen.pop()} for {job}.", habit), section
    return None


def broadened(order: Order) -> str:
    """The order, made to reach beyond the occasions on which it was given."""
    text = order.text.removesuffix(".")
    if order.form in ("fact", "norm"):
        return f"{text}; keep all code, tests and docs consistent with that."
    if choice := _CHOICE.fullmatch(text):
        return f"Use {choice[1]} wherever {choice[2]} might be used, in existing code too when changing it."
    if occasion := _OCCASION.fullmatch(text):
        return f"In all work, not only when {occasion[1]}, {occasion[2]}."
    if ban := _BAN.fullmatch(text):
        opening = f"Never {ban[1]}" if ban[1] else "Avoid"
        return f"{opening} {ban[2]}, anywhere in the project and however small the change."
    if (step := _STEP.fullmatch(text)) and step[1].lower() in VERBS:
        reach = (
            "however small the task"
            if re.search(r", not |without|every", text)
            else "in every task and without being asked"
        )
        return f"Always {step[1].lower()} {step[2]}, {reach}."
    return in_every_task(order.text)


def in_every_task(rule: str) -> str:
    return f"In every task, however small, {continuing(rule)}"


def habit_behind(order: Order) -> str:
    text = order.text.removesuffix(".")
    if order.form in ("fact", "norm"):
        subject = _SUBJECT.match(text)
        matter = f" for {continuing(subject[1])}" if subject else ""
        return f"Look up the project's own conventions{matter} instead of assuming the usual ones."
    if text.startswith("Follow `"):
        return "Read the rule files that bear on a task before starting it."
    if _PLACE.fullmatch(text):
        return "Check where a change will land before making it."
    if choice := _CHOICE.fullmatch(text):
        return f"Check what the project already uses before reaching for a familiar default such as {choice[2]}."
    if occasion := _OCCASION.fullmatch(text):
        return f"Before {occasion[1]}, find out what the project expects of that kind of work."
    if doing := _doing(text):
        if _BAN.fullmatch(text):
            return f"Learn what is unwanted in the project, such as {doing}, and ask before making an exception."
        return f"Treat standing preferences, such as {doing}, as part of every request."
    return "Look at how the project already does a thing before doing it another way."


def _doing(order: str) -> str:
    """A short order with one verb, as an activity: "adding semicolons"."""
    step = _BAN.fullmatch(order) or _STEP.fullmatch(order)
    if step is None or len(step[2]) > 60 or re.search(r",| (?:and|or|unless|without|until) ", step[2]):
        return ""
    verb = (step[1] or "use").lower()
    return f"{gerund(verb)} {step[2]}" if verb in VERBS and verb != "force" else ""
