"""Reading an agent's edit of a topic file as changes to single rules."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from ..model import Action, Rule
from .statements import statements_in
from .tree import limit_of, served

_REWORDED = 55
"""How alike, from 0 to 100, a new line must be to a vanished one to count as its rewording."""
_STAND_IN = re.compile("\ue000([0-9]+)\ue000")


@dataclass(frozen=True, slots=True)
class Suggestion:
    action: Action
    text: str
    topic: str = ""
    rule: Rule | None = None


def suggestions_in(text: str, rules: Sequence[Rule], topic: str, unseen: Collection[Rule] = ()) -> list[Suggestion]:
    """What it would take for the page that held `rules` to say `text`. It may also repeat, or omit, `unseen` rules."""
    items = list(_items(text, [*rules, *unseen]))
    gone = [rule for rule in rules if rule not in items]
    new = list(dict.fromkeys(item for item in items if isinstance(item, str)))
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


def _items(text: str, rules: Sequence[Rule]) -> Iterator[str | Rule]:
    """What the text says, with the rule itself for each line that is just as it was served."""
    # A rule that looks like Markdown of its own would not come out of the parser as it went in.
    numbers = {f"- {served(rule)}": number for number, rule in reversed(list(enumerate(rules)))}
    lines = text.replace("\ue000", "").splitlines()
    marked = (f"- \ue000{numbers[line]}\ue000\n" if line in numbers else line for line in map(str.rstrip, lines))
    for statement in statements_in("\n".join(marked)):
        kept = _STAND_IN.fullmatch(statement.words)
        if kept and not statement.code:
            yield from (rule for rule in rules if served(rule) == served(rules[int(kept[1])]))
        else:
            sentence = " ".join(rules[int(kept[1])].text.split()) if kept else statement.sentence
            yield _STAND_IN.sub(lambda found: served(rules[int(found[1])]), statement.with_code(sentence))
