"""Reading an agent's edit of a topic file as changes to single rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt
from rapidfuzz import fuzz

from ..model import Action, Rule
from .tree import limit_of, served

_REWORDED = 55
"""How alike, from 0 to 100, a new line must be to a vanished one to count as its rewording."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    action: Action
    text: str
    topic: str = ""
    rule: Rule | None = None


def suggestions_in(text: str, rules: Sequence[Rule], topic: str) -> list[Suggestion]:
    """What it would take for the page that holds `rules` to say `text`."""
    # A rule that looks like Markdown of its own would not come out of the parser as it went in.
    rest = text.split("\n")
    gone = [rule for rule in rules if f"- {served(rule)}" not in rest]
    kept = {f"- {served(rule)}" for rule in rules}
    new = list(dict.fromkeys(_items("\n".join("" if line in kept else line for line in rest))))
    found = []
    for item in new:
        twin = max(gone, key=lambda rule: fuzz.token_set_ratio(item, served(rule)), default=None)
        if twin and (fuzz.token_set_ratio(item, served(twin)) >= _REWORDED or len(new) == len(gone) == 1):
            gone.remove(twin)
            if item != served(twin):
                found.append(Suggestion("replace", item.removesuffix(limit_of(twin)), rule=twin))
        else:
            found.append(Suggestion("add", item, topic))
    return found + [Suggestion("retire", rule.text, rule=rule) for rule in gone]


def _items(text: str) -> Iterator[str]:
    """List items and paragraphs, without the headings and lead-ins that only arrange them."""
    tokens = MarkdownIt().parse(text)
    for before, token in pairwise(tokens):
        item = " ".join(token.content.split())
        if token.type == "inline" and before.type == "paragraph_open" and not item.rstrip("*_").endswith(":"):
            yield item
        elif token.type == "code_block":  # a nested item whose parent was left out
            yield from _items(token.content)
