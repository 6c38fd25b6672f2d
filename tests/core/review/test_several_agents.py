"""Each agent reads a rule once: never twice through an import, and not zero times after a merge."""

import pytest

from support.cli import run, run_json
from support.governing import undo, write

IMPORTING = "@AGENTS.md\n\n- Use plan mode.\n"


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project)


def holders(folder, words):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*.md") if words in file.read_text())


def test_a_line_in_an_imported_file_is_not_added_to_the_importer(review, project):
    (project / "AGENTS.md").write_text("- Keep functions short.\n")
    (project / "CLAUDE.md").write_text(IMPORTING)
    run("add", "Keep functions short.")
    write(review)
    assert (holders(project, "short"), review.unwritten()) == (["AGENTS.md"], 0)


def test_a_file_that_has_come_to_import_another_target_gets_no_copy(review, project):
    (project / "CLAUDE.md").write_text("- Use plan mode.\n")
    rule = run_json("add", "Use pnpm.", "--agent", "claude-code,codex")
    write(review)
    (project / "CLAUDE.md").write_text(IMPORTING)
    run("edit", rule["id"], "--text", "Use bun.")
    write(review)
    assert (holders(project, "bun"), holders(project, "pnpm"), review.unwritten()) == (["AGENTS.md"], [], 0)


def test_no_file_is_made_for_a_line_that_it_would_import(review, project):
    run("add", "Use pnpm.")
    write(review)
    (project / "CLAUDE.md").rename(project / "AGENTS.md")
    undo(review)
    write(review)
    assert (holders(project, ""), review.unwritten()) == (["AGENTS.md"], 0)


def test_a_line_can_be_moved_out_of_an_imported_file(review, project):
    (project / "AGENTS.md").write_text("- Keep functions short.\n- Be brief.\n")
    (project / "CLAUDE.md").write_text(IMPORTING)
    run("edit", "AGENTS.md:1", "--file", "CLAUDE.md")
    write(review)
    assert holders(project, "short") == ["CLAUDE.md"]


@pytest.mark.parametrize(
    ("scope", "files"),
    [
        ("project", ["code/shop/AGENTS.md", "code/shop/CLAUDE.md", "code/shop/GEMINI.md"]),
        ("user", [".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"]),
    ],
)
def test_a_merged_rule_reaches_the_agents_of_both(review, home, project, scope, files):
    (project / "CLAUDE.md").write_text("- Use plan mode.\n")
    first = run_json("add", "Use pnpm.", "--scope", scope)
    second = run_json("add", "Never run npm.", "--agent", "codex,gemini")
    write(review)
    run("merge", first["id"], second["id"], "--text", "Install with pnpm alone.")
    write(review)
    assert (holders(home, "pnpm alone"), holders(home, "Never run")) == (files, [])


def test_merging_with_a_line_that_is_imported_leaves_one_copy_that_both_agents_read(review, project):
    (project / "AGENTS.md").write_text("- Always keep functions short.\n- Be brief.\n")
    (project / "CLAUDE.md").write_text(f"{IMPORTING}- Keep functions short.\n")
    run("merge", "CLAUDE.md:4", "AGENTS.md:1")
    write(review)
    assert (holders(project, "short"), review.unwritten()) == (["AGENTS.md"], 0)
    assert (project / "AGENTS.md").read_text().count("short") == 1
