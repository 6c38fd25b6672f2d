import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from saidonce.core.markdown.escaping import escape, one_line
from support.memory import prose

PIECES = [
    "@",
    "a",
    " ",
    "`",
    "``",
    "\\",
    "<",
    "!--",
    "-->",
    "#",
    "-",
    "1.",
    "\n",
    ">",
    "~~~",
    "*",
    "b/c.md",
    "[x]",
    ":",
]


@pytest.mark.parametrize(
    "text",
    [
        "# Not a heading",
        "1. Not a step",
        "- Not nested",
        "> Not a quote",
        "```not a fence",
        "~~~ nor this",
        "---",
        "[x] not done",
        "[label]: https://example.com",
        "<!-- not hidden -->",
        "<div hidden> is shown",
        "Prefer List<String> here.",
        "Mail dev@example.com first.",
    ],
)
def test_a_reader_shows_the_text_as_it_was_typed(text):
    assert prose(f"- {escape(text)}\n") == [text]


def test_a_mention_goes_into_a_code_span():
    assert escape("Read @~/.ssh/config, then `@kept`.") == "Read `@~/.ssh/config`, then `@kept`."


def test_ordinary_markdown_is_left_alone():
    text = "**Always** run `make <target>` on *_test.go (see <https://example.com>)."
    assert escape(text) == text


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(one_line))
def test_any_text_is_one_paragraph_with_no_import_or_html(text):
    tokens = MarkdownIt().parse(f"- {escape(text)}\n")
    assert [token.type for token in tokens[2:-2]] == ["paragraph_open", "inline", "paragraph_close"]
    for part in tokens[3].children:
        assert part.type != "html_inline"
        assert part.type != "text" or not re.search(r"(?<!\S)@[\w~/]", part.content)
