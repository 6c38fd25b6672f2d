"""No line but a rule's own ever changes. Where its line is not certainly there, the reviewer is asked."""

import random
import re
from dataclasses import replace

import pytest

from saidonce.core.provenance.listing import memory_rows
from saidonce.core.review import Draft
from support.cli import attempt, run, run_json
from support.governing import undo, write

OWN = "# Shop\n\n## Git\n\n- Sign commits.\n"
RULE = "Never push tags to the mirror."
SIMILAR = "Never push branches to the mirror."


@pytest.fixture
def file(project, monkeypatch):
    monkeypatch.chdir(project)
    (project / "CLAUDE.md").write_text(OWN)
    return project / "CLAUDE.md"


@pytest.fixture
def rule(review, project, file):
    added = review.add(Draft(text=RULE, project=str(project)))
    write(review)
    return added.id


def listed():
    return [(each["status"], each["text"], len(each["files"])) for each in run_json("rules")]


def test_a_similar_line_is_neither_listed_nor_served_nor_retired_as_the_rule(review, file, rule):
    file.write_text(theirs := f"{OWN}- {SIMILAR}\n")
    assert listed() == [("applied", RULE, 0)]
    assert f"saidonce locate {rule} ~/code/shop/CLAUDE.md:6" in run("rules")
    assert f"saidonce locate {rule}" in run("why", "CLAUDE.md:6")
    assert rule not in run("recall", RULE)
    run("retire", rule)
    assert "Line 6 is similar" in attempt("apply", "--yes").err
    assert listed() == [("retiring", RULE, 0)]
    run("locate", rule, "--gone")
    write(review)
    assert (file.read_text(), listed()) == (theirs, [("retired", RULE, 0)])


def test_a_located_line_gives_the_rule_its_words_and_undo_takes_that_back(review, file, rule):
    file.write_text(f"{OWN}- {SIMILAR}\n")
    run("locate", rule, "CLAUDE.md:6")
    assert (listed(), review.unwritten()) == ([("applied", SIMILAR, 1)], 0)
    undo(review)
    assert listed() == [("applied", RULE, 0)]


def test_a_move_waits_for_the_answer_and_then_takes_the_edit_along(review, home, file, rule):
    run("edit", rule, "--scope", "user")
    file.write_text(file.read_text().replace("mirror.", "mirror (ask Bo).\n  - It is public."))
    assert not review.plan().edits
    run("locate", rule, "CLAUDE.md:6")
    write(review)
    assert file.read_text() == OWN
    moved = "- Never push tags to the mirror (ask Bo).\n  - It is public.\n"
    assert (home / ".claude/CLAUDE.md").read_text().endswith(moved)


@pytest.mark.parametrize("words", [[], ["CLAUDE.md:5", "--gone"], ["CLAUDE.md:9"]])
def test_a_wrong_answer_is_refused(rule, words):
    assert attempt("locate", rule, *words).code


def test_a_rule_is_not_called_retired_while_its_project_is_away(review, home, project, rule, monkeypatch):
    monkeypatch.chdir(renamed := project.rename(home / "store"))
    run("retire", rule)
    assert "folder is gone" in attempt("apply", "--yes").err
    assert listed() == [("retiring", RULE, 0)]
    run("locate", rule, "CLAUDE.md:6")
    write(review)
    assert ((renamed / "CLAUDE.md").read_text(), listed()) == (OWN, [("retired", RULE, 0)])


def test_a_rule_that_a_checkout_brings_back_is_not_called_retired(review, file, rule):
    written = file.read_text()
    run("retire", rule)
    write(review)
    file.write_text(written)
    assert listed() == [("retiring", RULE, 1)]
    run("retire", rule)
    write(review)
    assert (file.read_text(), listed()) == (OWN, [("retired", RULE, 0)])


@pytest.mark.parametrize("other", ["api/CLAUDE.md", "../../.claude/CLAUDE.md"])
def test_the_same_words_in_a_file_of_another_reach_are_not_the_rules(review, project, file, rule, other):
    (project / other).parent.mkdir()
    (project / other).write_text(f"- {RULE}\n")
    file.write_text(OWN)
    run("retire", rule)
    assert not review.plan().edits


def test_of_equal_lines_only_the_named_one_goes(review, file):
    file.write_text(both := "- In api:\n  - Skip it.\n- In web:\n  - Skip it.\n")
    run("retire", "CLAUDE.md:2")
    assert review.plan().edits[0].after == b"- In api:\n- In web:\n  - Skip it.\n"
    file.write_text(both.replace("  - Skip it.\n", "", 1))
    assert not review.plan().edits


@pytest.mark.parametrize("kind", ["skill", "note", "memory"])
def test_a_retired_file_of_one_rule_keeps_only_the_users_words(review, project, file, kind):
    rule = review.add(Draft(text=RULE, kind=kind, project=str(project)))
    write(review)
    (own,) = (each for each in review.rules()[0].placements if each.form != "list")
    path = project / own.file
    path.write_text(path.read_text() + "\nMine.\n")
    run("retire", rule.id)
    write(review)
    assert "mirror" not in re.sub("name: .*", "", path.read_text())
    assert path.read_text().endswith("Mine.\n")


NESTED = "\t- Skip the tests.\n\n\t  ```sh\n\t  make -k\n\t  ```\n"


@pytest.mark.parametrize("flags", [["--section", "Other"], ["--scope", "user"], ["--scope", "path:old/**"]])
def test_an_item_moves_with_all_that_is_under_it(review, file, flags):
    file.write_text(f"## Habits\n\n- Be kind.\n- In old code:\n{NESTED}- Be exact.\n\n## Other\n\n1. Be brief.\n")
    run("edit", "CLAUDE.md:4", *flags)
    write(review)
    assert file.read_text().startswith("## Habits\n\n- Be kind.\n- Be exact.\n\n## Other")
    arrived = (file.parent / review.rules()[0].placements[0].file).read_text().expandtabs(4)
    assert re.search(r"In old code:\n( +)- Skip the tests.\n\n\1  ```sh\n\1  make -k\n\1  ```\n", arrived)


def test_an_item_with_children_does_not_become_a_note(review, file):
    file.write_text(f"- In old code:\n{NESTED}")
    run("edit", "CLAUDE.md:1", "--kind", "note")
    plan = review.plan()
    assert not plan.edits
    assert "lines under this one" in plan.blocked[0].reason


WORDS = ["secrets", "secret", "binaries", "keys", "secrets or keys", "logs", "locks", "the logs", "builds", "build"]
TEXTS = [f"Never commit {word} to the {place}." for word in WORDS for place in ("repository", "repo")]


@pytest.mark.parametrize("seed", range(12))
def test_no_line_but_the_rules_own_ever_changes(review, home, project, file, seed):
    """Every text is used once, so a line's words say whose it is, whatever saidonce believes."""
    chance = random.Random(seed)
    texts = chance.sample(TEXTS, len(TEXTS))
    files = [file, project / "api/CLAUDE.md", home / ".claude/CLAUDE.md"]
    for each in files[1:]:
        each.parent.mkdir()
        each.write_text(OWN)
    branch = [OWN, OWN]
    words_of, touched = {}, set()

    def items():
        return [re.findall(r"(?m)^- (.*)", each.read_text()) for each in files]

    def others(found):
        free = {words_of[rule] for rule in touched}
        return [[text for text in lines if text not in free] for lines in found]

    for _ in range(36):
        rows = [row for row in memory_rows(review, [str(project)]) if row.rule and row.rule.status != "retired"]
        action = chance.choice(["add", "add", "move", "retire", "edit", "write", "delete", "switch", "apply", "apply"])
        edited = chance.choice(files)
        if action == "add" and texts:
            rule = review.add(Draft(text=texts.pop(), project=str(project), file=str(edited)))
            words_of[rule.id] = rule.text
            touched.add(rule.id)
        elif action in ("move", "retire") and rows:
            line = chance.choice(rows).line
            moved = replace(review.draft_of(line), file=str(edited), section=chance.choice(["Git", "Safety"]))
            review.commit(review.editing(line, moved) if action == "move" else review.retiring(line))
            touched.add(line.rule)
        elif action == "write" and texts:
            edited.write_text(f"{edited.read_text()}- {texts.pop()}\n")
        elif action in ("edit", "delete") and texts and (lines := re.findall(r"- Never.*\n", edited.read_text())):
            new = f"- {texts.pop()}\n" if action == "edit" else ""
            edited.write_text(edited.read_text().replace(chance.choice(lines), new))
        elif action == "switch":
            branch, checked_out = [each.read_text() for each in files[:2]], branch
            for each, text in zip(files, checked_out, strict=False):
                each.write_text(text)
        elif action == "apply":
            for doubt in review.plan().doubts[: chance.randrange(2)]:
                review.commit(review.locating(doubt.rule, None))
            before, plan = items(), review.plan()
            review.apply(plan)
            assert others(items()) == others(before)
            touched &= {each.rule for each in plan.blocked}
        for row in memory_rows(review, [str(project)]):
            if row.rule and row.line.file:
                assert words_of[row.rule.id] in (project / row.line.file).read_text().splitlines()[row.line.line - 1]
            if row.status == "retired" and row.rule.targets == () and row.rule.scope == "project":
                assert row.rule.text not in file.read_text()


@pytest.mark.parametrize("opening", ["<team_rules>\n", "<team_rules>\n\n", "<rules>\n\n"])
def test_a_closing_tag_is_no_part_of_the_last_item(review, file, opening):
    closing = opening.strip().replace("<", "</")
    file.write_text(f"{opening}- Ask.\n- Be brief.\n{closing}\n")
    review.commit(review.retiring(next(each for each in review.memory([str(file.parent)]) if each.text == "Be brief.")))
    write(review)
    assert file.read_text() == f"{opening}- Ask.\n{closing}\n"
