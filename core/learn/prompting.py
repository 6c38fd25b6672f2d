"""The prompts, which are text files."""

from functools import cache
from importlib.resources import files
from string import Template


def prompt(name: str, **values: str) -> str:
    """The text of `prompts/NAME.txt`, with each `$name` filled in once."""
    return _template(name).substitute(values)


@cache
def _template(name: str) -> Template:
    return Template((files(__package__) / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip())
