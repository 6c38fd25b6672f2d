from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.memory.plan import is_settled, plan_rules
from saidonce.core.model import FileChange, Placement, Rule, Target
from support.memory import apply, make_rule, retired, reworded, tree

RULE = "Run the unit tests before calling a change done."
NEW = "Run every test first."


@pytest.fixture
def file(project):
    path = project / "CLAUDE.md"
    path.write_text("## Testing\n\n- Use fixtures.\n\n## Git\n\n- Sign commits.\n")
    return path


def by_hand(file, text, section=""):
    place = {"file": str(file), "section": section}
    return Rule(id=text, text=text, targets=(Target(**place),), placements=(Placement(text=text, **place),))


def test_planning_writes_nothing_and_repeats_itself(config, home, project, file):
    before, rule = tree(home), make_rule(config, RULE, project, agents=("claude-code", "cursor"))
    assert plan_rules(config, [rule]).edits == plan_rules(config, [rule]).edits != ()
    assert tree(home) == before


def test_an_applied_rule_is_settled_and_plans_nothing(config, store, project, file):
    (rule,) = apply(config, store, make_rule(config, RULE, project))
    assert (rule.status, rule.placements[0].section, is_settled(rule)) == ("applied", "Testing", True)
    plan = plan_rules(config, [rule])
    assert plan.edits == plan.rules == ()


def test_a_line_that_is_there_already_is_not_added_again(config, project, file):
    plan = plan_rules(config, [make_rule(config, "use `fixtures`", project)])
    assert plan.edits == ()
    assert plan.rules[0].status == "applied"
    assert "already says this" in plan.notes[0]


def test_a_line_that_two_rules_share_stays_until_both_are_retired(config, store, project, file):
    one, two = apply(config, store, make_rule(config, RULE, project), make_rule(config, RULE, project, id="two"))
    one, two = apply(config, store, retired(one), two)
    assert file.read_text().count(RULE) == 1
    apply(config, store, one, retired(two))
    assert RULE not in file.read_text()


def test_a_line_deleted_by_hand_comes_back_only_when_the_rule_is_approved_again(config, store, project, file):
    (rule,) = apply(config, store, make_rule(config, RULE, project))
    again = replace(rule, status="approved")
    assert plan_rules(config, [again]).rules == (rule,)
    file.write_text("- Mine.\n")
    assert plan_rules(config, [rule]).edits == ()
    apply(config, store, again)
    assert file.read_text() == f"- Mine.\n- {RULE}\n"


def test_rewording_keeps_the_place_and_the_time(config, store, project, file, monkeypatch):
    (old,) = apply(config, store, make_rule(config, RULE, project))
    before = file.read_text()
    monkeypatch.setattr(clock, "now", lambda: "2099-01-01T00:00:00.000Z")
    (new,) = apply(config, store, reworded(old, NEW))
    assert file.read_text() == before.replace(RULE, NEW)
    assert new.placements[0].time == old.placements[0].time


def test_a_rule_moves_to_another_section_with_the_users_emphasis(config, store, project, file):
    (rule,) = apply(config, store, make_rule(config, RULE, project))
    file.write_text(file.read_text().replace("unit tests", "**unit tests**"))
    (rule,) = apply(config, store, replace(rule, targets=(Target(file=str(file), section="Git"),)))
    edited = RULE.replace("unit tests", "**unit tests**")
    assert file.read_text() == f"## Testing\n\n- Use fixtures.\n\n## Git\n\n- Sign commits.\n- {edited}\n"
    assert is_settled(rule)


@pytest.mark.parametrize(
    ("before", "replaced", "removed"),
    [
        ("* a\n* Old\n  rule.\n* b\n", "* a\n* New.\n* b\n", "* a\n* b\n"),
        ("- Old rule.\n  - x\n    - y\n- b\n", "- New.\n  - x\n    - y\n- b\n", "- x\n  - y\n- b\n"),
        ("- a\n\t- Old rule.\n", "- a\n\t- New.\n", "- a\n"),
        ("a\r\n\r\nOld rule.\r\n\r\nb", "a\r\n\r\nNew.\r\n\r\nb", "a\r\n\r\nb"),
        ("- a\n- [x] Old rule.", "- a\n- [x] New.", "- a"),
        ("```\n- Old rule.\n```\n- Old rule.\n", "```\n- Old rule.\n```\n- New.\n", "```\n- Old rule.\n```\n"),
    ],
)
def test_a_hand_written_item_is_replaced_or_removed(config, file, before, replaced, removed):
    file.write_bytes(before.encode())
    rule = by_hand(file, "Old rule.")
    assert plan_rules(config, [reworded(rule, "New.")]).edits[0].after == replaced.encode()
    assert plan_rules(config, [retired(rule)]).edits[0].after == removed.encode()


def test_of_two_equal_lines_the_one_in_the_named_section_goes(config, file):
    file.write_text("## A\n- Same.\n## B\n- Same.\n")
    assert plan_rules(config, [retired(by_hand(file, "Same.", "A"))]).edits[0].after == b"## A\n## B\n- Same.\n"


@pytest.mark.parametrize(
    ("edited", "asked"),
    [
        ("Run the unit tests before you call a change done.", True),
        (f"{RULE} No excuses.", True),
        ("Never run the unit tests before calling a change done.", True),
        ("Run the linter before pushing.", False),
    ],
)
def test_a_similar_line_is_asked_about_and_never_removed(config, store, project, file, edited, asked):
    (rule,) = apply(config, store, make_rule(config, RULE, project))
    file.write_text(file.read_text().replace(f"- {RULE}\n", "") + f"- {edited}\n")
    plan = plan_rules(config, [retired(rule)])
    assert plan.edits == ()
    assert [doubt.line.text for doubt in plan.doubts] == [edited] * asked
    assert [rule.placements for rule in plan.rules] == [()] * (not asked)


def test_a_similar_line_of_the_users_is_not_taken_for_ours(config, store, project, file):
    theirs = "- Use Python 3.11 in the billing service.\n"
    file.write_text(theirs)
    (rule,) = apply(config, store, make_rule(config, "Use Python 3.12 in the billing service.", project))
    file.write_text(theirs)
    plan = plan_rules(config, [retired(rule)])
    assert plan.edits == ()
    assert "is gone" in plan.notes[0]


def test_a_line_in_another_tools_block_is_not_changed(config, file):
    file.write_text("<!-- BEGIN X -->\n- Old rule.\n<!-- END X -->\n")
    plan = plan_rules(config, [retired(by_hand(file, "Old rule."))])
    assert plan.edits == ()
    assert "another tool" in plan.blocked[0].reason


def test_a_heading_that_we_added_goes_with_its_last_item(config, store, project, file):
    before = file.read_text()
    (one,) = apply(config, store, make_rule(config, "Never log a secret.", project))
    one, two = apply(config, store, one, make_rule(config, "Rotate each password.", project))
    one, two = apply(config, store, retired(one), two)
    assert "## Security" in file.read_text()
    apply(config, store, one, retired(two))
    assert file.read_text() == before


def test_a_file_that_we_made_goes_with_its_last_rule_and_so_do_its_folders(config, store, home, project):
    before = tree(home)
    (one,) = apply(config, store, make_rule(config, RULE, project, scope="path:src/**"))
    one, two = apply(config, store, one, make_rule(config, NEW, project, scope="path:src/**"))
    one, two = apply(config, store, retired(one), two)
    apply(config, store, one, retired(two))
    assert tree(home) == before


def test_a_file_that_we_made_stays_once_the_user_has_written_in_it(config, store, project):
    (rule,) = apply(config, store, make_rule(config, RULE, project))
    file = project / "CLAUDE.md"
    file.write_text(file.read_text() + "- Mine.\n")
    apply(config, store, retired(rule))
    assert file.read_text() == "## Testing\n\n- Mine.\n"


def spoil(file, how):
    if how == "read-only":
        file.chmod(0o444)
    elif how == "other is read-only":
        file.parent.chmod(0o555)
    elif how == "not text":
        file.write_bytes(b"\x89PNG\0\0\x01")
    elif how == "has no":
        file.write_bytes(b"- caf\xe9\n")
    else:
        file.unlink()
        if how == "not a regular file":
            file.mkdir()
        elif how == "cannot be read":
            file.symlink_to(file)
        else:
            file.parent.rmdir()


@pytest.mark.parametrize(
    "cause",
    ["read-only", "other is read-only", "not text", "has no", "not a regular file", "cannot be read", "not exist"],
)
def test_a_file_that_cannot_be_written_is_named_and_blocks_no_other(config, home, project, file, cause):
    other = home / "other" / "CLAUDE.md"
    other.parent.mkdir()
    other.write_text("- a\n")
    stuck = make_rule(config, "Say 日本.", other.parent)
    spoil(other, cause)
    plan = plan_rules(config, [stuck, make_rule(config, RULE, project)])
    (blocked,) = plan.blocked
    assert (blocked.rule, blocked.file) == (stuck.id, str(other))
    assert blocked.reason.startswith("~/other/CLAUDE.md ")
    assert cause in blocked.reason
    assert [edit.path for edit in plan.edits] == [str(file)]
    assert [rule.text for rule in plan.rules] == [RULE]


def test_a_rule_with_one_blocked_target_is_written_to_the_others_and_stays_approved(config, store, project, file):
    file.chmod(0o444)
    (rule,) = apply(config, store, make_rule(config, RULE, project, agents=("claude-code", "gemini")))
    assert (rule.status, [each.file for each in rule.placements]) == ("approved", [str(project / "GEMINI.md")])
    file.chmod(0o644)
    assert apply(config, store, rule)[0].status == "applied"


def test_a_rule_does_not_leave_its_file_for_one_that_is_blocked(config, store, home, project, file):
    (rule,) = apply(config, store, make_rule(config, RULE, project))
    plan = plan_rules(config, [replace(rule, targets=(Target(file=str(home / "gone" / "CLAUDE.md")),))])
    assert plan.edits == ()
    assert len(plan.blocked) == 1


def test_a_whole_file_change_needs_the_file_as_it_was_proposed(config, file):
    change = FileChange(file=str(file), before=file.read_text(), after="- Earlier.\n")
    assert plan_rules(config, [], [change]).edits[0].after == b"- Earlier.\n"
    file.write_text("- Later.\n")
    plan = plan_rules(config, [], [change])
    assert plan.edits == ()
    assert "changed again" in plan.blocked[0].reason
