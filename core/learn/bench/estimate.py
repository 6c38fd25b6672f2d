"""What attempts will cost, before any is made."""

from collections.abc import Iterable

from ...llm import Price, Usage, count_tokens
from ..costs import Cost, total
from .design import Design
from .running import Place

# Guesses, in tokens. Thinking is charged as output, and may add much to them.
_ANSWER, _CRITIQUE, _NOTE, _CALL = 700, 400, 400, 50
_PLAIN, _JUDGE, _TOOLS, _NOTING = 100, 250, 800, 300


def estimate(design: Design, places: Iterable[Place], price: Price | None) -> Cost:
    """If the agent reads its notes in one step and changes them in one, and no request fails."""
    usages = (usage for place in places for usage in _requests(place, bool(design.notes)))
    return total(Cost(1, usage.total, price.cost(usage) if price else None) for usage in usages)


def _requests(place: Place, starts_with_notes: bool) -> list[Usage]:
    chain, arm, position = place
    task, feedback = chain.tasks[position - 1], chain.phase(position) == "feedback"
    asked = _PLAIN + count_tokens(task.prompt)
    judging = Usage(_JUDGE + count_tokens(task.prompt + task.rubric) + _ANSWER, _CRITIQUE)
    if arm != "memory":
        rewriting = [Usage(asked + _ANSWER + _CRITIQUE, _ANSWER), judging] if arm == "rewrite" and feedback else []
        return [Usage(asked, _ANSWER), judging, *rewriting]
    reading = [Usage(asked + _TOOLS, _CALL)] if starts_with_notes or (position > 1 and chain.with_feedback) else []
    asked += _TOOLS + len(reading) * (_CALL + _NOTE)
    noting = [Usage(asked + _ANSWER + _CRITIQUE + _NOTING, _NOTE)] if feedback else []
    return [*reading, Usage(asked, _ANSWER), judging, *noting]
