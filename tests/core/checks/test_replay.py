import os
import subprocess
from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.checks.definition import in_force
from saidonce.core.checks.results import RESULTS, RETRIES, Sessions, tallies
from saidonce.core.errors import InputError, StaleError
from saidonce.core.ingest import ScanRequest, forget, scan
from saidonce.core.ingest.replay import replay
from saidonce.core.model import Check
from saidonce.core.provenance.trace import story, why
from saidonce.core.review import Draft, Review
from saidonce.core.review.checking import set_check
from saidonce.core.watch.live import Live
from support.calls import bash, claude_log, tool

YARN = Check(run=("yarn",))
SOON = -0.001


@pytest.fixture
def log(config, project):
    def write(session, *steps, where=project, **options):
        return claude_log(config.places.claude / "projects" / "shop", session, where, *steps, **options)

    return write


def checked(review, check=YARN, text="Use pnpm.", **draft):
    rule = review.add(Draft(text=text, **{"scope": "user"} | draft))
    set_check(review, review.line(rule.id), check)
    review.apply(review.plan())
    return rule.id


def tally(review, rule):
    replay(review, ScanRequest())
    return tallies(review.store)[rule]


def from_calls(review):
    return [entry.proposal for entry in review.queue() if entry.proposal.origin == "replay"]


def on_disk(config):
    return "".join(path.read_text() for path in config.places.state.rglob("*.jsonl"))


def test_sessions_are_counted_before_and_after_the_rule_was_written(review, log):
    for number in range(3):
        log(f"old{number}", "yarn up", "yarn test")
    log("old-clean", "ls")
    rule = checked(review)
    log("new", "pnpm up", days_ago=SOON)
    found = tally(review, rule)
    assert (found.before, found.after, len(found.hits)) == (Sessions(4, 3), Sessions(1, 0), 6)
    assert {name: each.label for name, each in tallies(review.store).items()} == {
        rule: "broken in 3 of 4 sessions before, 0 of 1 after"
    }
    assert any(
        "Broken in 3 of 4" in line for each in story(why(review, rule), review.config.places) for line in each.lines
    )


def test_a_rule_on_how_to_commit_applies_only_where_there_was_a_commit(review, log):
    rule = checked(review, Check(run=("git commit",), exceptions=("git commit -s",)))
    log("a", "git commit -s"), log("b", "git commit"), log("c", "ls")
    assert tally(review, rule).before == Sessions(2, 1)


def test_a_subagent_without_a_log_makes_a_required_command_unknown(review, log, project):
    rule = checked(review, Check(run=("git commit",), needs=("make test",)))
    log("blind", tool("Task", {}), "git commit")
    main = log("seen", tool("Task", {}), "ls", "git commit")
    own = claude_log(main.with_suffix("") / "subagents", "seen", project, "ls", "make test")
    own.with_name("agent-1.jsonl").write_text(own.read_text().replace('"type"', '"isSidechain": true, "type"'))
    found = tally(review, rule)
    assert found.before == Sessions(applied=1, unknown=1)
    assert found.label.endswith("unknown in 1")


def test_a_forks_copy_of_a_call_counts_once(review, log):
    rule, first = checked(review), log("first", "yarn")
    first.with_name("fork.jsonl").write_text(first.read_text().replace('"sessionId": "first"', '"sessionId": "fork"'))
    assert len(tally(review, rule).hits) == 1


def test_a_scan_keeps_results_current_and_they_outlast_the_logs(review, log):
    rule, path = checked(review), log("a", "yarn why x")
    scan(review)
    log("a", "yarn why x", "yarn up")
    scan(review)
    path.unlink()
    set_check(review, review.line(rule), replace(YARN, exceptions=("yarn why",)))
    scan(review)
    assert [hit.call for hit in tallies(review.store)[rule].hits] == ["yarn up"]


def test_old_logs_are_replayed_when_they_are_named(review, log):
    rule, old = checked(review), log("old", "yarn", days_ago=400)
    log("new", "yarn")
    assert [hit.session for hit in tally(review, rule).hits] == ["new"]
    assert [hit.session for hit in replay(review, ScanRequest(paths=(old,))).tallies[0].hits] == ["old"]


def test_a_hand_written_line_is_dated_by_git(review, log, project, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    (project / "CLAUDE.md").write_text("- Use pnpm.\n")
    git = ["git", "-C", project, "-c", "user.name=a", "-c", "user.email=a@b"]
    for command in (["init"], ["add", "."], ["commit", "-m", "a", "--date", clock.days_ago(5)]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    (line,) = review.memory([str(project)])
    log("old", "yarn", days_ago=9), log("new", "ls", days_ago=2)
    set_check(review, line, YARN)
    assert tally(review, line.id).label == "broken in 1 of 1 session before, 0 of 1 after"
    assert not review.plan().edits


def test_only_apply_puts_a_check_in_force_and_undo_takes_it_back(review):
    rule = checked(review)
    set_check(review, review.line(rule), replace(YARN, action="block"))
    assert ([each["action"] for each in in_force(review.store)], review.unwritten()) == (["count"], 1)
    review.apply(review.plan())
    assert ([each["action"] for each in in_force(review.store)], review.unwritten()) == (["block"], 0)
    review.reverse(review.plan_undo())
    assert [each["action"] for each in in_force(review.store)] == ["count"]
    review.commit(review.retiring(review.line(rule)))
    assert in_force(review.store) == []


def test_a_check_that_the_preview_did_not_show_is_not_applied(review):
    rule, plan = checked(review), review.plan()
    set_check(review, review.line(rule), replace(YARN, action="block"))
    with pytest.raises(StaleError):
        review.apply(plan)


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (Check(), "either commands or files"),
        (Check(run=("a && b",)), "one command"),
        (Check(run=("--force",)), "start with a program"),
        (Check(run=("a 'b",)), "quote"),
        (Check(run=("a",), after=("*",)), "needs"),
        (Check(run=("a",), matches="("), "not a regular expression"),
        (Check(edit=("*.py",), matches="print", action="block"), "cannot block"),
    ],
)
def test_a_check_that_makes_no_sense_is_refused_with_the_cause(review, check, said):
    with pytest.raises(InputError, match=said):
        checked(review, check)


def test_hits_are_redacted(review, log):
    rule = checked(review)
    log("a", f"TOKEN=ghp_{'a1B2c3' * 6} yarn publish")
    assert "yarn publish" in tally(review, rule).hits[0].call
    assert "a1B2c3" not in on_disk(review.config)


@pytest.mark.parametrize("what", ["session", "project"])
def test_forgotten_calls_leave_the_disk_and_do_not_come_back(review, log, project, what):
    rule = checked(review)
    log("private", bash("yarn add zebra", "Exit code 1"), "pnpm add zebra")
    assert tally(review, rule).hits and review.store.table(RETRIES).all()
    forget(review, **{what: "private" if what == "session" else str(project)})
    assert not tally(review, rule).hits
    assert "zebra" not in on_disk(review.config)


def test_excluding_a_project_erases_its_calls(review, log):
    rule = checked(review)
    log("a", "yarn add zebra")
    assert tally(review, rule).hits
    assert not tally(Review(replace(review.config, exclude=("shop",))), rule).hits
    assert "zebra" not in on_disk(review.config)
    assert tally(review, rule).hits


def test_calls_that_back_nothing_expire(review, log, monkeypatch):
    rule = checked(review)
    log("a", bash("yarn add zebra", "Exit code 1"), "pnpm add zebra")
    scan(review)
    set_check(review, review.line(rule), None)
    later = clock.days_ago(-100)
    monkeypatch.setattr(clock, "now", lambda: later)
    scan(review)
    assert not review.store.table(RETRIES).all()
    assert not any(each.hits for each in review.store.table(RESULTS).all())


def test_live_marks_the_call_that_broke_a_rule(review, log):
    checked(review)
    live = Live.of(review)
    log("a", "ls", "yarn up", "pwd")
    scan(review)
    assert [(line.text, line.broke) for line in live.poll().lines if line.broke] == [
        ("Bash: yarn up", ("Use pnpm. (yarn up)",))
    ]


def test_a_rule_that_keeps_being_broken_comes_back_to_be_enforced(review, log):
    rule = checked(review)
    log("before", "yarn")
    for number in range(3):
        assert not from_calls(review)
        log(f"after{number}", "yarn", days_ago=SOON)
        scan(review)
    (proposal,) = from_calls(review)
    assert (proposal.action, proposal.occurrences) == ("enforce", 3)
    with pytest.raises(InputError, match="changes a check"):
        review.accept(proposal, replace(review.draft(proposal), text="Other words."))
    review.accept(proposal)
    assert not review.plan().edits
    review.apply(review.plan())
    assert [(each["rule"], each["text"], each["action"]) for each in in_force(review.store)] == [
        (rule, "Use pnpm.", "block")
    ]


def test_the_proposal_to_enforce_goes_with_the_check(review, log):
    rule = checked(review)
    for number in range(3):
        log(f"after{number}", "yarn", days_ago=SOON)
    scan(review)
    set_check(review, review.line(rule), None)
    scan(review)
    assert not from_calls(review)


def fail_thrice(log, failed, *then):
    for number in range(3):
        log(
            f"s{number}",
            bash(failed.format(number), "Exit code 1\nnot here"),
            *(each.format(number) if isinstance(each, str) else each for each in then),
        )


@pytest.mark.parametrize(
    ("failed", "mended", "rule"),
    [
        ("python job{}.py", "python3 job{}.py", "Run `python3`, not `python`."),
        ("cd a && wrap bun test {}", "cd a && bun test {} | tail", "Run `bun`, not `wrap bun`."),
        ("pytest t{}.py", "uv run pytest t{}.py", "Run `uv run pytest`, not `pytest`."),
        ("pip install a{}", "pip install --user a{}", "Run `pip install --user`, not `pip install`."),
        ("make test N={}", "cd api && make test N={}", "Run `cd api && make test`, not `make test`."),
        ("git add app/[id]/{}.ts", "git add 'app/[id]/{}.ts'", "Quote shell arguments that hold `[`."),
    ],
)
def test_the_same_change_mending_the_same_failure_thrice_is_a_lesson(review, log, project, failed, mended, rule):
    fail_thrice(log, failed, "ls", mended)
    scan(review)
    (proposal,) = from_calls(review)
    assert (proposal.wordings.b, proposal.project, proposal.sessions) == (rule, str(project), 3)
    assert proposal.evidence[0].before == "not here" and "` failed, and `" in proposal.evidence[0].quote


@pytest.mark.parametrize(
    "steps",
    [
        ("make test", "make test"),
        ("git push", "git status"),
        ("pytest t{}", "ls t{}"),
        ("make a", "make b{}"),
        ("python a.py", tool("Write", {"file_path": "a.py", "content": ""}), "python3 a.py"),
        ("python a.py", bash("python3 a.py", "Exit code 1")),
    ],
)
def test_a_failure_that_no_one_change_mended_teaches_nothing(review, log, steps):
    fail_thrice(log, *steps)
    scan(review)
    assert not from_calls(review)


def test_a_call_that_was_dropped_from_a_lesson_stays_out(review, log):
    fail_thrice(log, "python a{}.py", "python3 a{}.py")
    scan(review)
    (proposal,) = from_calls(review)
    review.drop(proposal, [proposal.evidence[0].record])
    replay(review, ScanRequest())
    assert from_calls(review)[0].evidence == proposal.evidence[1:]


def test_an_accepted_lesson_brings_its_check(review, log):
    fail_thrice(log, "python a.py", "python3 a.py")
    scan(review)
    review.accept(*from_calls(review))
    replay(review, ScanRequest())
    assert [each.label for each in tallies(review.store).values()] == ["broken in 3 of 3 sessions"]
    assert not from_calls(review)


@pytest.mark.parametrize(
    ("line", "blamed"),
    [("Always prefix commands with `wrap`.", True), ("Never use `wrap`.", False), ("Keep lines short.", False)],
)
def test_a_written_rule_that_causes_the_failure_is_named(review, log, project, line, blamed):
    (project / "CLAUDE.md").write_text(f"- {line}\n")
    fail_thrice(log, "wrap bun test", "bun test")
    scan(review)
    (proposal,) = from_calls(review)
    assert (line in proposal.why, [each.text for each in proposal.subjects]) == (blamed, [line] * blamed)


def test_a_line_that_gives_the_failing_command_is_mended_in_place(review, log, project):
    (project / "CLAUDE.md").write_text("- Test with `pytest -q`.\n")
    fail_thrice(log, "pytest -q", "uv run pytest -q")
    scan(review)
    review.accept(*from_calls(review))
    review.apply(review.plan())
    assert (project / "CLAUDE.md").read_text() == "- Test with `uv run pytest -q`.\n"


def test_a_lesson_that_memory_has_is_not_proposed_again(review, log, project):
    (project / "CLAUDE.md").write_text("- Call `python3`, never `python`.\n")
    fail_thrice(log, "python a.py", "python3 a.py")
    scan(review)
    assert not from_calls(review)
