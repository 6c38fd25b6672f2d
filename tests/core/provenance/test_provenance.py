import pytest

from saidonce.core.agents.claude_code.memory import auto_memory_folder
from saidonce.core.model import Recalled
from saidonce.core.provenance.listing import memory_rows, nearest_first, search
from saidonce.core.provenance.tree import MemoryTree
from support.cli import attempt, run, run_json
from support.governing import add_relapses, add_sessions, approve, undo, write

RULE = "Run the relevant tests before calling a change done."
EARLY, LATE = "2026-03-01T00:00:00.000Z", "2099-01-01T00:00:00.000Z"


def test_why_follows_a_line_that_was_moved_and_wrapped_and_asks_about_an_edit(review, project):
    rule = approve(review, project, RULE)
    write(review)
    (project / "CLAUDE.md").write_text(
        "# Mine\n\n- Be brief.\n- Run all the relevant tests\n  before calling a change done.\n"
    )
    assert f"saidonce locate {rule.id}" in run("why", "CLAUDE.md:5")
    run("locate", rule.id, "CLAUDE.md:5")
    told = run("why", "CLAUDE.md:5")
    assert told == run("why", rule.id[:5]) == run("why", rule.proposals[0])
    wanted = ["CLAUDE.md:4, under Mine", "Run all the relevant", f"you: {RULE} (1)", f"A In this case: {RULE}"]
    assert all(part in told for part in [*wanted, "the offline distiller", "accepted by dev, wording B"])


def test_why_follows_a_line_into_another_file(review, project):
    rule = approve(review, project, RULE)
    write(review)
    (project / "CLAUDE.md").write_text("- Be brief.\n")
    (project / "CLAUDE.local.md").write_text(f"- Use uv.\n- {RULE}\n")
    assert run_json("why", "CLAUDE.local.md:2")["id"] == rule.id
    assert "CLAUDE.local.md:2" in run("why", rule.id)


def test_why_shows_versions_and_marks_what_was_undone(review, project):
    rule = approve(review, project, RULE)
    run("edit", rule.id, "--text", "Test first.")
    run("retire", rule.id)
    undo(review)
    found = run_json("why", rule.id)
    assert [each["text"] for each in found["versions"]] == [RULE, "Test first."]
    assert [(each["verb"], each["undone"]) for each in found["decisions"]][1:] == [("edit", False), ("retire", True)]


def test_a_hand_written_line_says_so_with_its_relapses(review, project):
    (project / "AGENTS.md").write_text("- Be brief.\n")
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    add_relapses(review, run_json("why", "CLAUDE.md:1")["id"], 2)
    told = run("why", "AGENTS.md:1")
    assert all(part in told for part in ("written by hand", "I told you already", "keeps being ignored"))


def test_an_index_line_leads_to_its_entry(review, project):
    rule = approve(review, project, "Prices are in cents.", kind="memory")
    write(review)
    assert run_json("why", f"{auto_memory_folder(review.config, str(project))}/MEMORY.md:1")["id"] == rule.id


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("CLAUDE.md:1", "nearest is on line 3"),
        ("CLAUDE.md:9", "no line 9"),
        ("CLAUDE.md", "add its number"),
        ("gone.md:1", "no file"),
        ("zzz", "No rule has the id"),
    ],
)
def test_why_says_what_is_wrong_with_a_name(review, project, name, cause):
    (project / "CLAUDE.md").write_text("# Rules\n\n- Be brief.\n")
    assert cause in attempt("why", name).err


@pytest.mark.parametrize(
    ("earlier", "later", "relapses", "outcome"),
    [(6, 3, 0, "too-few"), (6, 20, 1, "working"), (400, 20, 0, "quiet"), (6, 4, 3, "ignored"), (40, 9, 1, "too-few")],
)
def test_effect_sets_corrections_against_the_sessions_in_scope(review, project, earlier, later, relapses, outcome):
    rule = approve(review, project, RULE, times=4)
    assert memory_rows(review)[0].effect.outcome == "unwritten"
    write(review)
    add_sessions(review, project, earlier, EARLY)
    add_sessions(review, project, later, LATE)
    add_sessions(review, "/elsewhere", 50, LATE)
    add_relapses(review, rule.id, relapses)
    effect = memory_rows(review)[0].effect
    assert (effect.before.corrections, effect.before.sessions) == (4, earlier)
    assert (effect.after.corrections, effect.after.sessions, effect.outcome) == (relapses, later, outcome)


def test_rows_hold_every_line_and_rule_by_file_and_section(review, project):
    file = project / "CLAUDE.md"
    kept, _, retired = [approve(review, project, text) for text in (RULE, "Use uv.", "Sort imports.")]
    write(review)
    run("retire", retired.id)
    write(review)
    approve(review, project, "Keep tests fast.")
    file.write_text(f"# Style\n\n- Be brief.\n\n# Testing\n\n- {RULE}\n")
    review.store.recalls.put(Recalled(id=kept.id, times=3, last=LATE))
    add_relapses(review, kept.id, 1)
    rows = memory_rows(review)
    assert [row.status for row in rows] == ["by-hand", "applied", "approved", "missing", "retired"]
    parts = [(node.title, node.budget) for node in MemoryTree.of(review, []).nodes() if node.file and not node.row]
    assert parts == [("~/code/shop/CLAUDE.md", "7 of 200 lines"), ("Style", ""), ("Testing", "")]
    assert [(row.text, row.relapses, row.recalls) for row in search(rows, "TESTS relapsed")] == [(RULE, 1, 3)]
    assert [row.text for row in nearest_first(rows[1], rows)] == ["Keep tests fast.", "Be brief.", "Use uv."]
