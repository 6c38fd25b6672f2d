"""Reading an agent's edit of a topic file as suggestions to add, reword or retire single rules."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rapidfuzz import fuzz

from ..markdown.negative_lists import ban_of, ends_in_colon
from ..markdown.outline import parse
from ..model import Action, Rule
from .virtual_files import limit_of, served

_REWORDED = 55
"""How alike, from 0 to 100, a new line must be to a vanished one to count as its rewording."""
_LIST = re.compile(r"\s*(?:[-+*]|\d+[.)]) ")
_PLACEHOLDER = re.compile("\ue000([0-9]+)\ue000")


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
        closest = max(gone, key=lambda rule: fuzz.token_set_ratio(item, served(rule)), default=None)
        if closest and (fuzz.token_set_ratio(item, served(closest)) >= _REWORDED or len(new) == len(gone) == 1):
            gone.remove(closest)
            if item != served(closest):
                found.append(Suggestion("replace", item.removesuffix(limit_of(closest)), rule=closest))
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
        kept = _PLACEHOLDER.fullmatch(statement.words)
        if kept and not statement.code:
            yield from (rule for rule in rules if served(rule) == served(rules[int(kept[1])]))
        else:
            sentence = " ".join(rules[int(kept[1])].text.split()) if kept else statement.sentence
            yield _PLACEHOLDER.sub(lambda found: served(rules[int(found[1])]), statement.with_code(sentence))


@dataclass
class Statement:
    """A list item or paragraph, which must stand alone on one line to be a rule."""

    words: str
    """As they were written."""
    sentence: str
    """With the ban of their heading or lead-in."""
    code: list[str] = field(default_factory=list)
    """The code below it, and the words that go on from that."""

    @property
    def is_lead_in(self) -> bool:
        return not self.code and (ends_in_colon(self.words) or bool(ban_of(self.words)))

    def with_code(self, text: str) -> str:
        lead = text if not text or not self.code or text.endswith((":", "：", ".", "*", "_")) else f"{text}:"
        return " ".join([lead, *self.code]).strip()


def statements_in(text: str) -> list[Statement]:
    """List items and paragraphs, each with the code below it, without the headings and lead-ins that arrange them."""
    sentences = {item.start: item.sentence for item in parse(text).items}
    tokens = MarkdownIt().parse(text)
    found: list[Statement] = []
    last = Statement("", "")
    for index, token in enumerate(tokens):
        if token.type in ("heading_open", "paragraph_open"):
            words = " ".join(tokens[index + 1].content.split())
            if token.type == "heading_open":  # it says something only of code right below it
                last = Statement(f"{words}:", f"{words}:")
            elif token.level and _is_code(tokens[index - 1]) and last.code:
                last.code.append(words)
                continue
            else:
                last = Statement(words, sentences.get(token.map[0] if token.map else -1, words))
            found.append(last)
        elif _is_code(token) and _holds_notes(token, is_first=not found):
            found += statements_in(token.content)
        elif _is_code(token) and (spans := _spans(token.content)):
            found = found or [last]
            last.code.append(spans)
    return [each for each in found if not each.is_lead_in]


def _is_code(token: Token) -> bool:
    return token.type in ("fence", "code_block")


def _holds_notes(token: Token, *, is_first: bool) -> bool:
    """A list that is indented too far, or a whole note that is indented or in a fence."""
    if token.type == "code_block":
        return is_first or bool(_LIST.match(token.content))
    return is_first and (token.info.strip() in ("md", "markdown") or bool(_LIST.match(token.content)))


def _spans(code: str) -> str:
    lines = (" ".join(line.split()) for line in code.replace("\\\n", " ").splitlines())
    return ", ".join(_span(line) for line in lines if line)


def _span(line: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"`{line}`" if ticks == "`" else f"{ticks} {line} {ticks}"
