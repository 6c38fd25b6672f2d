import json

from saidonce.core import clock
from saidonce.core.audit.run import audit, check
from saidonce.core.model import Recalled
from support.cli import attempt, run, run_json
from support.governing import add_sessions, approve, write
from support.records import make_turn


def listing(file, *lines):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"- {line}\n" for line in lines))
    return file


def problems(config, project):
    return [finding.problem for finding in check(config, str(project)).findings]


def mend(*flags):
    (finding,) = run_json("audit")["findings"]
    run("accept", finding["proposal"], *flags)
    assert run_json("audit")["findings"] == []
    run("apply", "--yes")


def test_copies_for_other_agents_other_folders_and_other_tools_are_no_duplicates(config, project):
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        listing(project / name, "Keep every function short.")
    for name, tool in (("api", "npm"), ("web", "pnpm")):
        listing(project / name / "CLAUDE.md", "Ask before deleting files.", f"Use {tool} to install packages.")
    with (project / "CLAUDE.md").open("a") as file:
        file.write("\n<!-- BEGIN TOOL -->\n- Keep every function short.\n<!-- END TOOL -->\n")
    assert problems(config, project) == []


def test_a_duplicate_is_merged_only_through_the_gate(review, project):
    file = listing(
        project / "CLAUDE.md", "Ask before deleting files.", "Be brief.", "Always ask before deleting files."
    )
    run("audit")
    assert file.read_text().count("deleting") == 2
    mend()
    assert file.read_text() == "- Ask before deleting files.\n- Be brief.\n"


def test_a_merge_keeps_the_rule_that_serves_several_agents(review, project):
    file = listing(project / "CLAUDE.md", "Always ask before deleting files.")
    approve(review, project, "Ask before deleting files.", {"agents": ("claude-code", "gemini")})
    write(review)
    mend()
    assert file.read_text().count("deleting") == (project / "GEMINI.md").read_text().count("deleting") == 1


def test_a_project_rule_against_a_user_rule_becomes_an_exception(review, project, home):
    general = listing(home / ".claude/CLAUDE.md", "Use pnpm, not npm.")
    file = listing(project / "CLAUDE.md", "Use npm, not pnpm.")
    mend()
    assert general.read_text() == "- Use pnpm, not npm.\n"
    assert "overrides" in file.read_text()


def test_a_moved_file_gets_its_new_path(review, project):
    listing(project / "tools/deploy.sh")
    file = listing(project / "CLAUDE.md", "Deploy with `scripts/deploy.sh`.")
    mend()
    assert file.read_text() == "- Deploy with `tools/deploy.sh`.\n"


def test_a_rejected_remedy_stays_away_and_a_mended_one_is_withdrawn(review, project):
    lines = ["Deploy with `scripts/deploy.sh`.", "Freeze the schema until 2020-01-31."]
    listing(project / "CLAUDE.md", *lines)
    vanished, stale = run_json("audit")["findings"]
    run("reject", vanished["proposal"])
    listing(project / "CLAUDE.md", "Be brief.", *lines)
    assert run_json("audit")["queued"] == 0
    assert [entry.proposal.id for entry in review.queue()] == [stale["proposal"]]
    listing(project / "CLAUDE.md", lines[0])
    report = run_json("audit")
    assert (report["withdrawn"], report["dismissed"], review.queue()) == (1, 1, [])


def test_a_long_file_is_trimmed_a_few_lines_at_a_time(review, project):
    file = listing(
        project / "CLAUDE.md", "Never touch the ledger by hand, whatever happens.", *(f"Fact {n}." for n in range(203))
    )
    mend()
    mend()
    assert len(file.read_text().splitlines()) == 200
    assert "ledger" in file.read_text()


def test_only_a_rule_that_nothing_has_needed_for_months_is_stale(review, project, monkeypatch):
    texts = ["Format invoices as PDF.", "Sort the imports.", "Run the linter first.", "Never drop a table."]
    unused, recalled, *_ = [approve(review, project, text) for text in texts]
    write(review)
    later = "2099-01-01T00:00:00.000Z"
    monkeypatch.setattr(clock, "now", lambda: later)
    review.store.recalls.put(Recalled(id=recalled.id, times=1, last=later))
    review.store.turns.put(make_turn("run the linter", project=str(project), time=later))
    assert audit(review).findings == ()
    add_sessions(review, project, 30, later)
    assert [each.remedy.subjects[0].id for each in audit(review).findings] == [unused.id]


def test_check_sees_only_the_project_stores_nothing_and_fails_on_a_finding(config, project, home, monkeypatch):
    listing(home / ".claude/CLAUDE.md", "Use pnpm, not npm.", "Use npm, not pnpm.")
    monkeypatch.chdir(project)
    assert attempt("audit", "--check").code == 0
    listing(project / "AGENTS.md", "Be brief.", "Deploy with `scripts/deploy.sh`.")
    result = attempt("audit", "--check")
    assert result.code == 1
    assert result.out.startswith("AGENTS.md:2: vanished-path: ")
    assert json.loads(attempt("audit", "--check", "--json").out)["findings"][0]["line"] == 2
    assert not config.places.state.exists()


def test_a_file_that_cannot_be_read_is_named(review, project):
    (project / "CLAUDE.md").write_bytes(b"\0\1\2")
    assert "CLAUDE.md is not text" in attempt("audit", "--check").err
    assert "CLAUDE.md is not text" in attempt("why", "CLAUDE.md:1").err


def test_each_cap_that_is_passed_is_named_with_what_the_agent_does_there(config, project):
    listing(project / "AGENTS.md", *(f"Fact {n} {'word ' * 30}" for n in range(260)))
    (finding,) = check(config, str(project)).findings
    assert "over the advised 200" in finding.message
    assert "Codex stops after 32,768 bytes" in finding.message
