import json
import subprocess
from dataclasses import replace

import pytest
import skills_ref
import yaml
from markdown_it import MarkdownIt

from saidonce.core.model import Wordings
from saidonce.core.sharing import staging as saving
from support.cli import attempt, run, run_json
from support.governing import add_relapses, approve, write
from support.programs import GIT, run_saidonce
from support.records import make_proposal

RULE = "Pin versions in package.json: never use a range."
STAGED = "claude-md-additions/pin-versions-in-package-json-never-use-a-range.md"


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_staging_holds_each_kind_in_its_place_and_is_repeatable(review, project):
    approve(review, project, RULE, why="Builds drifted.")
    approve(review, project, "Prices: always cents --- never floats.", kind="memory")
    approve(review, project, "Release: tag, build, publish.", kind="skill")
    run("export")
    staged = files(project / "distilled")
    assert staged[".gitignore"].endswith("\n*\n")
    assert all(part in staged[STAGED] for part in ("CLAUDE.md", RULE, "Builds drifted.", "turn 2, 2026-03-03"))
    entry = staged["feedback-memories/prices-always-cents-never-floats.md"]
    assert yaml.safe_load(entry.split("---")[1])["description"] == "Prices: always cents --- never floats."
    assert skills_ref.validate(project / "distilled/skill-candidates/release-tag-build-publish") == []
    assert f"]({STAGED}) | claude-md | correction | 2 | 1.58 | approved |" in staged["INDEX.md"]
    assert run_json("export", "--to", "distilled")["written"] == []
    assert files(project / "distilled") == staged


def test_edited_files_survive_and_untouched_stale_ones_go(review, project):
    rules = [approve(review, project, RULE), approve(review, project, "Tag, then publish.", kind="skill")]
    run("export")
    (project / "distilled" / STAGED).write_text("mine")
    write(review)
    assert "left as it is" in attempt("export").err
    for rule in rules:
        run("retire", rule.id)
    assert run_json("export", "--to", "distilled")["kept"] == [STAGED]
    assert files(project / "distilled")[STAGED] == "mine"
    assert not (project / "distilled" / "skill-candidates").exists()


def test_rules_with_one_slug_keep_their_own_files(review, project):
    first = approve(review, project, "Use C.")
    second = approve(review, project, "Use C++.")
    run("export")
    run("retire", first.id)
    run("export")
    assert list(files(project / "distilled/claude-md-additions")) == [f"use-c-{second.id}.md"]


def test_staging_in_a_folder_with_other_things_does_not_hide_them_from_git(review, project):
    run("export", "--to", project)
    assert "*" not in (project / ".gitignore").read_text()


def test_ready_proposals_come_only_on_request_and_as_drafts(review, project):
    review.store.proposals.put(make_proposal(RULE, 3, 2.0, project=str(project)), make_proposal("Be brief."))
    assert run_json("export")["rules"] == []
    assert [(each["text"], each["status"]) for each in run_json("export", "--ready")["rules"]] == [(RULE, "draft")]
    run("export", "--ready")
    assert "Draft" in files(project / "distilled")[STAGED]
    assert run("export", "--ready", "--format", "patch").startswith(f"Draft, not reviewed: {RULE}")
    assert not review.rules()


def test_outside_text_stays_text_in_markdown(review, project):
    text = "# a | b <script>x</script> <!-- ![i](http://example.com/i.png) \x1b[31m \u202e"
    approve(review, project, text, why="---\ntitle: x\n---\n```", section="<b>Top</b>")
    run("export")
    for page in (run("export", "--format", "markdown"), *files(project / "distilled").values()):
        html = MarkdownIt().enable("table").render(page)
        assert not any(part in html for part in ("<script", "<img", "<!--", "<b>", "<hr", "<pre", "\x1b", "\u202e"))


@pytest.mark.parametrize("to", ["out", "out.md", "out.json"])
def test_no_quotes_leaves_out_all_that_was_said_and_private_paths(review, project, home, to):
    base = make_proposal("my zebra words")
    evidence = tuple(replace(each, before="the walrus reply", project=str(project)) for each in base.evidence)
    text = f"Keep notes in {project}/docs, not {home}/notes."
    said = {"evidence": evidence, "wordings": Wordings("my zebra words", text, "c"), "why": 'You said "zebra words".'}
    rule = approve(review, project, text, how="Check the folder first.", **said)
    approve(review, project, "Prices are in cents.", kind="memory")
    write(review)
    add_relapses(review, rule.id, 1, words="zebra again")
    run("export", "--to", to)
    run("export", "--no-quotes", "--to", to)
    shared = json.dumps(files(project / to)) if to == "out" else (project / to).read_text()
    assert "Keep notes in docs, not ~/notes." in shared
    assert "Check the folder first." in shared
    assert not [word for word in ("zebra", "walrus", "session-1", "by dev", '"dev"', "pytest") if word in shared]


def test_json_holds_the_whole_provenance(review, project):
    rule = approve(review, project, RULE)
    run("edit", rule.id, "--text", "Pin every version.")
    document = run_json("export")
    (item,) = document["rules"]
    assert (document["format"], document["version"]) == ("saidonce-export", 1)
    assert [each["text"] for each in item["versions"]] == [RULE, "Pin every version."]
    assert [(each["verb"], each["by"]) for each in item["decisions"]] == [("accept", "dev"), ("edit", "dev")]
    assert (item["proposals"][0]["distiller"], item["quotes"][0]["record"]) == ("offline", "record-1")
    assert run_json("export", "--project", "other")["rules"] == []


def test_a_file_that_is_not_ours_is_never_replaced(review, project):
    (project / "README.md").write_text("mine")
    assert "name another file" in attempt("export", "--to", "README.md").err
    assert (project / "README.md").read_text() == "mine"


@pytest.mark.skipif(not GIT, reason="needs git")
def test_git_applies_the_patch_and_gets_what_apply_would_write(review, project):
    subprocess.run([GIT, "init", "-q"], check=True)
    contents = {"CLAUDE.md": b"# A\r\n\r\n- One.\r\n", "AGENTS.md": b"- One.", "my notes.md": b"- Caf\xe9.\r\n- Two."}
    for name, content in contents.items():
        (project / name).write_bytes(content)
    approve(review, project, RULE, {"agents": ("claude-code", "codex", "gemini", "cursor")})
    approve(review, project, "Be brief.", {"file": str(project / "my notes.md")})
    approve(review, project, "Answer first.", scope="user")
    edits = [edit for edit in review.plan().edits if edit.path.startswith(str(project))]
    assert "leaves it out" in attempt("export", "--to", "rules.patch").err
    subprocess.run([GIT, "apply", "rules.patch"], check=True, capture_output=True)
    assert len(edits) == 5
    assert all((project / edit.path).read_bytes() == edit.after for edit in edits)


def test_with_nothing_to_write_the_patch_is_empty(review):
    result = run_saidonce("export", "--format", "patch")
    assert (result.returncode, result.stdout) == (0, "")
    assert "no patch" in result.stderr


@pytest.mark.parametrize("replaced", [False, True])
def test_an_export_that_was_cut_short_leaves_no_file_that_passes_for_the_users(review, project, monkeypatch, replaced):
    def dying(path, content):
        if replaced:
            path.write_bytes(content)
        raise KeyboardInterrupt

    run("add", "First.")
    run("export", "--to", "rules.md")
    run("add", "Second.")
    with monkeypatch.context() as patch:
        patch.setattr(saving, "replace_file", dying)
        assert attempt("export", "--to", "rules.md").code
    run("add", "Third.")
    run("export", "--to", "rules.md")
    assert "Third." in (project / "rules.md").read_text()
