"""Edits and undo on generated files, judged by an independent reading of the result."""

import os
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from saidonce.core.markdown.diff import diff_lines
from saidonce.core.markdown.text import split_lines
from saidonce.core.memory.inventory import read_memory
from saidonce.core.memory.plan import plan_rules
from saidonce.core.memory.undo import reverse
from support.memory import make_rule, prose, retired, reworded

RULE, NEW = "Mock the clock in tests.", "Freeze time, always."
LINES = [
    *("", "", "", "# Shop", "## Testing", "## Git", "### Tests", "  ## Rules", "Testing\n-------", "Words.", "Never:"),
    *("- one", "* two", "1. three", "10) four", "  - nested", "\t- tabbed", "   more", "    code", "-", "- [ ] todo"),
    *(
        "```",
        "~~~~",
        "  ```",
        "- ```",
        "> quote",
        "> - quoted",
        "***",
        "| a | b |\n|---|---|",
        "[ref]: /url",
        "===",
        " ",
    ),
    *("<!--", "-->", "<!-- note -->", "<!-- BEGIN X -->", "<!-- END X -->", "<details>", "</details>", "<pre>"),
    *("- - deep", "é\u2028\x0c\x85", "\xa0"),
]


@st.composite
def documents(draw):
    lines = draw(st.lists(st.sampled_from(LINES), max_size=14))
    front = draw(st.sampled_from(["", "", "---\nglobs: **/*\n# Testing\n---\n"]))
    text = front + "\n".join(lines) + draw(st.sampled_from(["\n", "\n", ""]))
    endings = draw(st.sampled_from([["\n"], ["\r\n"], ["\n", "\r\n"], ["\r"]]))
    text = re.sub("\n", lambda match: endings[match.start() % len(endings)], text)
    return (draw(st.sampled_from(["", "\ufeff"])) + text).encode()


def shown(content):
    return prose(re.sub(r"(?s)\A---\s+globs.*?---", "", content.decode("utf-8-sig")))


def others(content):
    return [text for text in shown(content) if text != "Testing"]


def planned(config, file, content, rule):
    file.write_bytes(content)
    plan = plan_rules(config, [rule])
    assert plan.blocked == ()
    return plan.edits[0], plan.rules[0]


@settings(max_examples=120)
@given(before=documents())
def test_a_rule_is_one_pure_insertion_that_can_be_reworded_and_removed(config, project, before):
    file = project / "CLAUDE.md"
    edit, rule = planned(config, file, before, make_rule(config, RULE, project, file=file))
    assert edit.after.endswith(before[len(os.path.commonprefix([before, edit.after])) :])  # noqa: RUF071
    assert shown(edit.after).count(RULE) == 1
    assert [text for text in others(edit.after) if text != RULE] == others(before)
    assert {line.kind for line in diff_lines(edit)} <= {"added", "context", "gap"}
    assert planned(config, file, edit.after, reworded(rule, NEW))[0].after == edit.after.replace(
        RULE.encode(), NEW.encode()
    )
    assert others(planned(config, file, edit.after, retired(rule))[0].after) == others(before)


@settings(max_examples=60)
@given(before=documents(), place=st.integers(0, 30))
def test_undo_and_redo_keep_a_line_that_the_user_added_anywhere(config, project, before, place):
    file = project / "CLAUDE.md"
    edit, _ = planned(config, file, before, make_rule(config, RULE, project, file=file))
    lines = split_lines(edit.after.decode("utf-8-sig"))
    lines.insert(place % len(lines), "Mine.\n")
    present = "".join(lines).encode()
    undo = reverse(edit, present)
    words = undo.after.decode().split()
    assert undo.notes == ()
    assert RULE.encode() not in undo.after
    assert words.count("Mine.") == 1
    rest = iter(words)
    assert all(word in rest for word in before.decode("utf-8-sig").split())
    redo = reverse(undo, undo.after.replace(b"Mine.", b"Still mine."))
    assert sorted(redo.after.split()) == sorted(present.replace(b"Mine.", b"Still mine.").split())


@given(content=st.one_of(st.binary(max_size=60), st.tuples(documents(), st.binary(max_size=4)).map(b"".join)))
def test_any_bytes_are_read_and_then_either_kept_or_refused(config, project, content):
    file = project / "CLAUDE.md"
    file.write_bytes(content)
    for line in read_memory(config, [str(project)], []):
        line.text.encode()
    plan = plan_rules(config, [make_rule(config, RULE, project)])
    assert len(plan.edits) + len(plan.blocked) == 1
    for edit in plan.edits:
        assert edit.after.endswith(content[len(os.path.commonprefix([content, edit.after])) :])  # noqa: RUF071
