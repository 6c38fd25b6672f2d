"""The model that scores and criticises an answer. Only it sees the rubric, which is cut out of its critique."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

from ..errors import InputError
from ..llm import Client, RequestError
from ..sources.critiques import read_scale, read_score
from ..sources.rows import Unusable, quoted
from .requests import JUDGING, prompt

ATTEMPTS = 2
QUOTED_WORDS = 10
"""So many of the rubric's words in a row are a quotation, and are cut from a critique."""
LONGEST_CRITIQUE = 8_000

_ENDS = re.compile(r"(?:(-?\d+(?:\.\d+)?)-)?(-?\d+(?:\.\d+)?)")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")  # CJK has no spaces


@dataclass(frozen=True, slots=True)
class Scale:
    low: float = 0
    high: float = 10

    @classmethod
    def parse(cls, text: str) -> "Scale":
        """From `10`, `1-5` or `-3 to 3`."""
        ends = _ENDS.fullmatch(read_scale(text))
        if not ends or not float(ends[1] or 0) < float(ends[2]) < math.inf:
            raise InputError(f"The scale {quoted(text)} cannot be read. Write it, worst first, as `1 to 5` or `10`.")
        return cls(float(ends[1] or 0), float(ends[2]))

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def label(self) -> str:
        """As a critique file spells it: `10`, `1-5` or `-3 to 3`."""
        if self.low < 0:
            return str(self)
        return f"{self.low:g}-{self.high:g}" if self.low else f"{self.high:g}"

    def normalise(self, score: float | None) -> float | None:
        """From 0 at the scale's bottom to 1 at its top."""
        return None if score is None else (score - self.low) / (self.high - self.low)


@dataclass(frozen=True, slots=True)
class Judgement:
    critique: str = ""
    score: float | None = None
    """None if the judge gave none that is on the scale. Never a stand-in zero."""
    problem: str = ""
    """Why the critique or the score is missing."""

    def feedback(self, scale: Scale) -> str:
        """All that the agent is told."""
        score = "" if self.score is None else f"\n<score>{self.score:g}, on a scale from {scale}</score>"
        return f"<critique>{self.critique}</critique>{score}"


def judge(client: Client, task: str, answer: str, rubric: str, scale: Scale, purpose: str = JUDGING) -> Judgement:
    """Ask in a conversation of its own, and again if the reply is of no use. With no rubric it is a self-critique."""
    parts = {"rubric": rubric, "task": task, "answer": answer}
    material = "\n\n".join(_framed(name, text) for name, text in parts.items() if text)
    question = prompt("verdict", material=material, low=f"{scale.low:g}", high=f"{scale.high:g}")
    attempts = []
    for _ in range(ATTEMPTS):
        try:
            reply = client.ask(prompt("judge" if rubric else "self"), question, purpose=purpose)
            attempts.append(_read(reply, rubric, scale))
        except RequestError as error:
            attempts.append(Judgement(problem=str(error)))
        if not attempts[-1].problem:
            break
    return max(attempts, key=lambda each: (each.score is not None, bool(each.critique)))


def _framed(name: str, text: str) -> str:
    inside = re.sub(rf"(?i)</({name})", r"<\\/\1", text)  # so that the text cannot close its own frame
    return f"<{name}>\n{inside}\n</{name}>"


def _read(reply: str, rubric: str, scale: Scale) -> Judgement:
    found = re.search(r"(?is)<critique>(.*)</critique>", reply)
    critique = _without_quotations(found[1].strip(), rubric)[:LONGEST_CRITIQUE] if found else ""
    # A score inside the critique may be one that the answer awarded itself.
    scores = re.findall(r"(?is)<score>([^<]*)</score>", reply.replace(found[0], "") if found else reply)
    score = None
    with suppress(Unusable, IndexError):
        score = read_score(scores[-1].strip("* \n"), f"{scale.low:g}-{scale.high:g}")[0]
    lacking = "critique" if not critique else f"score from {scale}" if score is None else ""
    return Judgement(critique, score, lacking and f"The judge gave no {lacking}; try again, or use a stronger model.")


def _without_quotations(critique: str, rubric: str) -> str:
    def runs(words: list[str]) -> list[tuple[str, ...]]:
        return [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]

    secret = [word.casefold() for word in _WORD.findall(rubric)]
    size = max(4, min(QUOTED_WORDS, len(secret)))  # a short rubric is quoted when it is quoted whole
    known, words = set(runs(secret)), list(_WORD.finditer(critique))
    spans: list[tuple[int, int]] = []
    for first, run in enumerate(runs([word[0].casefold() for word in words])):
        if run in known:
            start, end = words[first].start(), words[first + size - 1].end()
            spans.append((spans.pop()[0] if spans and start <= spans[-1][1] else start, end))
    for start, end in reversed(spans):
        critique = f"{critique[:start]}[…]{critique[end:]}"
    return critique
