"""How both distillers hold a routine: a proposal of the kind `skill`, with a `name` and one wording."""

from collections.abc import Iterable

SKILL_SESSIONS = 3
"""The sessions in which a chore must be asked for before it is a routine."""


def skill_text(description: str, steps: Iterable[str]) -> str:
    """A skill's wording: a line that says when to use it, then one numbered step a line."""
    return "\n".join([description, *(f"{number}. {step}" for number, step in enumerate(steps, 1))])
