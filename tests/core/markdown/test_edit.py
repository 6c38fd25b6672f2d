import pytest

from saidonce.core.markdown.edit import insert_items
from saidonce.core.markdown.outline import parse
from saidonce.core.memory.plan import plan_rules
from support.memory import make_rule, prose

RULE = "Mock the clock in tests."


def inserted(text, rule=RULE, section=""):
    return insert_items(parse(text), [(rule, section)])[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "## Testing\n\n- X\n"),
        ("# Notes\n\n- a\n", "# Notes\n\n- a\n- X\n"),
        ("## Tests\n* a\n## Git\n", "## Tests\n* a\n* X\n## Git\n"),
        ("## Tests\n\n1. a\n2. b\n", "## Tests\n\n1. a\n2. b\n3. X\n"),
        ("## Tests\n\n1) a\n1) b\n", "## Tests\n\n1) a\n1) b\n1) X\n"),
        ("## Tests\n\n -  a\n\n -  b\n", "## Tests\n\n -  a\n\n -  b\n\n -  X\n"),
        ("## Tests\n\n- a\n  - b\n\nEnd.\n", "## Tests\n\n- a\n  - b\n- X\n\nEnd.\n"),
        ("## Tests\r\n\r\n- a", "## Tests\r\n\r\n- a\r\n- X"),
        ("# T\n\n## Tests\r\n- a\r\n\n## B\n", "# T\n\n## Tests\r\n- a\r\n- X\r\n\n## B\n"),
        ("## Tests\n\nWords.\n\n---\n\n## B\n", "## Tests\n\nWords.\n\n- X\n\n---\n\n## B\n"),
        ("## Tests\n\n| a |\n|---|\n| b |\n", "## Tests\n\n| a |\n|---|\n| b |\n\n- X\n"),
        ("## Tests\n\nNever:\n- a\n", "## Tests\n\n- X\n\nNever:\n- a\n"),
        ("## Tests\n\n- [ ] a\n", "## Tests\n\n- X\n\n- [ ] a\n"),
        ("## Tests\n\nSteps:\n\n1. a\n", "## Tests\n\nSteps:\n\n1. a\n\n- X\n"),
        ("Git\n---\n\n+ a\n", "Git\n---\n\n+ a\n\nTesting\n-------\n\n+ X\n"),
        ("---\nglobs: **/*\n---\n", "---\nglobs: **/*\n---\n\n## Testing\n\n- X\n"),
        ("## Tests\n\n```\n- a\n", "## Tests\n\n- X\n\n```\n- a\n"),
        ("## Git\n\n<!-- a\n\n## Tests\n", "## Testing\n\n- X\n\n## Git\n\n<!-- a\n\n## Tests\n"),
    ],
)
def test_a_rule_goes_in_as_an_item_in_the_files_own_style(before, after):
    assert inserted(before) == after.replace("X", RULE)


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("<!-- BEGIN TOOL -->", "<!-- END TOOL -->"),
        ("<!-- tool:start -->", "<!-- tool:end -->"),
        ("<!-- TOOL_START -->", "<!-- TOOL_END -->"),
        ("<!-- Quick start BEGIN -->", "<!-- Quick start END -->"),
        ("<!-- tool v2 -->", "<!-- /tool -->"),
        ("# BEGIN TOOL", "# END TOOL"),
        ("<details>", "</details>"),
        ("<!-- BEGIN TOOL -->", ""),
    ],
)
def test_another_tools_block_stays_whole(begin, end):
    block = f"{begin}\n\n## Testing\n\n- Run the tests.\n\n{end}\n"
    after = inserted(f"# Shop\n\n{block}")
    assert block in after
    assert RULE in prose(after)


SECTIONS = """# Shop

## Package management

- Pin versions.

## Git hooks

Run the set-up script.

## Things to avoid in tests

- Sleeping.

## Billing

- Round invoice totals to cents.

## Conventions

- Be brief.
"""


@pytest.mark.parametrize(
    ("rule", "named", "heading"),
    [
        ("Use uv, not pip.", "", "Package management"),
        ("Never change billing code on a Friday.", "", "Billing"),
        ("Keep commits small.", "", "Conventions"),
        (RULE, "", "Conventions"),
        (RULE, "billing", "Billing"),
        (RULE, "Packages", "Package management"),
        (RULE, "Time", "Time"),
    ],
)
def test_the_heading_is_the_named_one_or_the_one_that_fits(rule, named, heading):
    (item,) = [item for item in parse(inserted(SECTIONS, rule, named)).items if item.text == rule]
    assert item.section == heading


def test_rules_that_need_the_same_new_heading_share_it():
    text, _ = insert_items(parse(""), [(RULE, ""), ("Squash commits.", ""), ("Name tests well.", "")])
    assert text == f"## Testing\n\n- {RULE}\n- Name tests well.\n\n## Git\n\n- Squash commits.\n"


@pytest.mark.parametrize(
    ("encoding", "mark", "word"),
    [
        ("utf-8", "\ufeff", "café"),
        ("utf-16-le", "\ufeff", "日本"),
        ("utf-16-be", "\ufeff", "café"),
        ("utf-16-le", "", "café"),
        ("utf-32-le", "\ufeff", "café"),
        ("cp1252", "", "café"),
        ("cp932", "", "変更する前に必ずテストを実行してください"),
        ("cp1251", "", "Всегда запускайте тесты перед отправкой изменений"),
    ],
)
def test_the_encoding_is_kept(config, project, encoding, mark, word):
    before = f"{mark}# Notes\r\n\r\n- {word}\r\n"
    (project / "CLAUDE.md").write_bytes(before.encode(encoding))
    (edit,) = plan_rules(config, [make_rule(config, f"Say {word}.", project)]).edits
    assert edit.after == f"{before}- Say {word}.\r\n".encode(encoding)


def test_a_stray_byte_in_utf8_is_kept(config, project):
    before = "- déjà vu\n".encode() + b"- \x92\n"
    (project / "CLAUDE.md").write_bytes(before)
    (edit,) = plan_rules(config, [make_rule(config, "Say 日本.", project)]).edits
    assert edit.after == before + "- Say 日本.\n".encode()
