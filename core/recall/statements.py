"""An agent's Markdown as statements that each stand alone on one line, as a rule must."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ..memory.bans import ban_of, ends_in_colon
from ..memory.outline import parse

_LIST = re.compile(r"\s*(?:[-+*]|\d+[.)]) ")


@dataclass
class Statement:
    words: str
    """As they were written."""
    sentence: str
    """With the ban of their heading or lead-in."""
    code: list[str] = field(default_factory=list)
    """The code below it, and the words that go on from that."""

    @property
    def only_arranges(self) -> bool:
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
    return [each for each in found if not each.only_arranges]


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
