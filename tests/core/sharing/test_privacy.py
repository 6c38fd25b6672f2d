"""What an export lets out: no secret, and no other project's words unless it says so."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from saidonce.core.model import Critique
from saidonce.core.sharing.export import ExportRequest, export
from support.cli import attempt, run
from support.governing import approve, write
from support.programs import GIT
from support.records import make_turn

LINE = "Log in with DB_PASSWORD=sw0rdfish9 when testing."


def git(project, *arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    subprocess.run([GIT, "-C", project, *identity, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("form", ["folder", "markdown", "json", "patch", "pr"])
def test_a_secret_in_a_hand_written_line_is_in_no_export(project, form):
    (project / "CLAUDE.md").write_text(f"# Shop\n\n- {LINE}\n")
    run("edit", "CLAUDE.md:3", "--section", "Testing")
    out = run("export", "--format", form)
    out += "".join(f"{file}{file.read_text()}" for file in project.glob("distilled/**/*.md"))
    assert "[redacted]" in out
    assert "sw0rdfish9" not in out


def test_a_patch_leaves_out_a_nearby_secret_and_still_applies(review, project):
    git(project, "init")
    (project / "CLAUDE.md").write_text(f"# Shop\n\n- {LINE}\n- Be brief.\n")
    approve(review, project, "Use uv.", section="Shop")
    run("export", "--to", "rules.patch")
    assert "PASSWORD" not in (project / "rules.patch").read_text()
    git(project, "apply", "rules.patch")
    assert (project / "CLAUDE.md").read_text().endswith("- Be brief.\n- Use uv.\n")


@pytest.fixture
def two_clients(review, project, home):
    other = home / "code" / "bank"
    (other / ".git").mkdir(parents=True)
    turns = [make_turn(f"sign it, says {each.name}", n, project=str(each)) for n, each in enumerate([project, other])]
    approve(review, project, "Use uv.")
    approve(review, other, "Audit every transfer.")
    approve(review, project, "Sign each tag.", scope="user", evidence=tuple(Critique.of(t, t.text) for t in turns))


def test_mixing_projects_inside_a_repository_is_warned_of(two_clients, home):
    assert "holds rules or quotes of bank. `--project shop` leaves them out." in attempt("export").err
    assert attempt("export", "--to", home / "all.md").err == ""
    assert attempt("export", "--project", "shop").err == ""


def test_the_project_in_view_takes_personal_rules_but_not_the_others_quotes(two_clients, review, project):
    request = ExportRequest(format="json", project=str(project))
    text = export(review, replace(request, personal=True)).content.decode()
    assert ["Use uv." in text, "says shop" in text, "bank" in text, "transfer" in text] == [True, True, False, False]


def test_a_pull_request_describes_what_differs_from_the_main_branch(review, project):
    (bin_folder := Path(os.environ["PATH"])).mkdir()
    (bin_folder / "git").symlink_to(GIT)
    git(project, "init", "-b", "main")
    (project / "CLAUDE.md").write_text("# Shop\n\n- Use tabs.\n- Be brief.\n\n## Data\n\n| a |\n|---|\n")
    approve(review, project, "Merged long ago.", section="Shop")
    write(review)
    git(project, "add", ".")
    git(project, "commit", "-m", "start")
    assert "No change to the shared memory files" in attempt("export", "--format", "pr").err
    git(project, "checkout", "-b", "rules")
    approve(review, project, "Use uv.", times=3, section="Shop", why="It keeps the lock file true.")
    approve(review, project, "Answer in French.", scope="user")
    write(review)
    git(project, "commit", "-am", "uv")
    run("edit", "CLAUDE.md:3", "--text", "Use spaces.")
    run("retire", "CLAUDE.md:4")
    run("move-section", "CLAUDE.md:" + str((project / "CLAUDE.md").read_text().splitlines().index("## Data") + 1))
    assert run("export", "--format", "pr") == (
        "# Update the agents' instructions in CLAUDE.md\n\n"
        "## Added\n\n- Use uv.\n  - Why: It keeps the lock file true.\n  - Needed 3 times in 3 sessions.\n\n"
        "## Changed\n\n- Use spaces.\n  - Was: Use tabs.\n  - Written by hand, not drawn from sessions.\n\n"
        "## Moved\n\n- “Data”, to .agents/notes/data.md, unchanged\n\n"
        "## Removed\n\n- Be brief.\n"
    )
    assert "> Use uv. (2)" in run("export", "--format", "pr", "--quotes")


def test_a_secret_in_a_line_is_not_made_part_of_a_files_name(project, monkeypatch):
    monkeypatch.chdir(project)
    (project / "CLAUDE.md").write_text("- Use password=hunter2x9 always.\n")
    run("edit", "CLAUDE.md:1", "--kind", "note")
    run("apply", "--yes")
    assert "hunter2x9" not in run("export", "--format", "json")


def test_a_patch_carries_an_approved_move(project):
    git(project, "init")
    (project / "CLAUDE.md").write_text("# Shop\n\n- Be brief.\n\n## Data\n\n- Back up first.\n")
    run("move-section", "CLAUDE.md:5")
    run("export", "--to", "rules.patch")
    git(project, "apply", "rules.patch")
    assert (project / ".agents/notes/data.md").read_text() == "## Data\n\n- Back up first.\n"
    assert "Back up" not in (project / "CLAUDE.md").read_text()
