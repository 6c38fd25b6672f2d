from dataclasses import dataclass

import pytest

from saidonce.core.llm import RequestError
from saidonce.core.llm.replies import parse_reply


@dataclass(frozen=True)
class Answer:
    score: int
    note: str = ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"score": "3", "note": null, "extra": 1}', Answer(3)),
        ('Here {it} is:\n```json\n{"score": 3, "note": "a } b"}\n```\nDone {"other": 1}', Answer(3, "a } b")),
        ('{"score": 1}\nNo, wait:\n{"score": 3}', Answer(3)),
        ('{"score": 3, "note": "two\nlines \\ud83d"}', Answer(3, "two\nlines \ufffd")),
    ],
)
def test_an_untidy_reply_is_still_read(text, expected):
    assert parse_reply(text, Answer) == expected


@pytest.mark.parametrize("text", ["", "[]", '{"score": 3', '{"note": "x"}', '{"a":' * 5000])
def test_anything_else_is_malformed(text):
    with pytest.raises(RequestError, match="malformed"):
        parse_reply(text, Answer)
