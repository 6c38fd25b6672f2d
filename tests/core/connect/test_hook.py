import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock

from saidonce.core.checks.matcher import Matcher
from saidonce.core.connect import hook, slow_path
from saidonce.core.model import Critique, Proposal, Turn, Wordings
from saidonce.core.proposals.queue import save
from support.cli import attempt, run, run_json
from support.programs import SAIDONCE, run_saidonce

RULE = "Use pnpm, not npm."
BLOCK_NPM = "--run", "npm", "--action", "block"


def event(name, **fields):
    return json.dumps({"hook_event_name": name, "session_id": "s1", "cwd": str(Path.cwd())} | fields)


def bash(command, **fields):
    return event("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)


def answer(raw, agent="claude-code"):
    return json.loads(run("hook", agent, stdin=raw))


def denial(command, **fields):
    return answer(bash(command, **fields)).get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def failure():
    return next(each["failure"] for each in run_json("doctor")["connections"] if each["agent"] == "claude-code")


def ready_proposal(name):
    turns = [
        Turn(id=f"{name}{n}", text="Sign tags.", session=str(n), time="2026-03-01T10:00:00.000Z") for n in range(6)
    ]
    evidence = tuple(replace(Critique.of(turn, turn.text), strength=2) for turn in turns)
    return Proposal(id=name, wordings=Wordings(*["Sign each tag."] * 3), evidence=evidence, distiller="model")


def test_a_block_gives_the_rules_own_text_in_each_agents_form(checked):
    checked(RULE, *BLOCK_NPM)
    assert denial("cd web && npm install").startswith("saidonce:")
    assert answer(bash("npm ci"), "codex") == answer(bash("npm ci"), "claude")
    assert answer(bash("npm ci"))["hookSpecificOutput"]["permissionDecision"] == "deny"
    gemini = answer(event("BeforeTool", tool_name="run_shell_command", tool_input={"command": "npm ci"}), "gemini")
    assert (gemini["decision"], RULE in gemini["reason"]) == ("deny", True)
    assert answer(bash("grep npm README.md")) == {}


def test_a_reminder_grants_nothing_and_comes_when_the_model_will_see_it(checked):
    checked(RULE, "--run", "npm", "--action", "remind")
    told = answer(bash("npm ci"))["hookSpecificOutput"]
    assert (set(told), RULE in told["additionalContext"]) == ({"hookEventName", "additionalContext"}, True)
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "npm ci"}}
    assert answer(event("BeforeTool", **call), "gemini") == {}
    assert RULE in answer(event("AfterTool", **call), "gemini")["hookSpecificOutput"]["additionalContext"]


def test_a_check_that_only_counts_says_nothing(checked):
    checked(RULE, "--run", "npm")
    assert answer(bash("npm ci")) == {}


def test_a_check_is_in_force_from_apply_until_undo(checked):
    checked(RULE, *BLOCK_NPM, apply=False)
    assert not denial("npm ci")
    run("apply", "--yes")
    assert denial("npm ci")
    run("undo", "--yes")
    assert not denial("npm ci")


def test_a_projects_check_holds_only_there(checked, project, home, monkeypatch):
    monkeypatch.chdir(project)
    checked("Leave generated code alone.", "--edit", "gen/**", "--action", "block", scope="project")
    patch = {"command": "*** Begin Patch\n*** Update File: gen/api.py\n+x\n*** End Patch"}
    assert answer(event("PreToolUse", tool_name="apply_patch", tool_input=patch), "codex")
    assert not answer(event("PreToolUse", tool_name="apply_patch", tool_input=patch, cwd=str(home)), "codex")


def test_an_imported_rule_brings_no_check(checked, home, monkeypatch):
    checked(RULE, *BLOCK_NPM)
    run("export", "--to", home / "rules.json")
    (home / ".claude/CLAUDE.md").unlink()
    monkeypatch.setenv("SAIDONCE_HOME", str(home / "other"))
    run("import", home / "rules.json")
    run("accept", run_json("list")[0]["id"])
    run("apply", "--yes")
    assert not denial("npm ci")


def test_the_connected_hook_ignores_a_store_that_the_environment_names(checked, home, monkeypatch):
    run("connect", "claude-code", "--yes")
    command = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    checked(RULE, *BLOCK_NPM)
    monkeypatch.setenv("SAIDONCE_HOME", str(home / "repository"))
    done = subprocess.run(["/bin/sh", "-c", command], input=bash("npm ci"), capture_output=True, text=True)
    assert RULE in done.stdout
    gone = command.replace(SAIDONCE, "/uninstalled/saidonce")
    assert subprocess.run(["/bin/sh", "-c", gone], input=b"", capture_output=True).returncode == 0


def test_a_needed_command_is_remembered_for_its_session_until_the_next_edit(checked, project, monkeypatch):
    monkeypatch.chdir(project)
    checked(
        "Lint before a commit.", "--run", "git commit", "--needs", "make lint", "--after", "*.py", "--action", "block"
    )
    checked(RULE, *BLOCK_NPM)
    edit = event("PreToolUse", tool_name="Write", tool_input={"file_path": str(project / "a.py"), "content": "x"})
    answer(event("SessionStart", source="startup"))
    answer(edit)
    assert denial("make lint && npm ci")
    assert "never ran" in denial("git commit -m x")
    answer(bash("make lint"))
    assert not denial("git commit -m x")
    answer(edit)
    assert "before the last edit" in denial("git commit -m x")
    assert not denial("git commit -m x", session_id="s2")


def test_a_session_that_is_older_than_the_check_is_judged_by_its_log(checked, home):
    checked("Lint before a commit.", "--run", "git commit", "--needs", "make lint", "--action", "block")
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make lint"}}
    record = {
        "type": "assistant",
        "uuid": "a",
        "sessionId": "s1",
        "cwd": str(home),
        "timestamp": "2026-03-01T10:00:00Z",
    }
    (log := home / "s1.jsonl").write_text(
        json.dumps(record | {"message": {"role": "assistant", "content": [call]}}) + "\n"
    )
    assert not denial("git commit -m x", transcript_path=str(log))
    assert denial("git commit -m x", session_id="s2")


@pytest.mark.parametrize(
    "raw",
    [
        "",
        "[1]",
        "[" * 100_000,
        b"\xff\x00",
        event("PreToolUse"),
        event(["PreToolUse"]),
        event("Unknown"),
        event("PreToolUse", tool_name="Bash", tool_input={"command": 7}, cwd=[]),
        bash("npm ci " + "x" * hook.LARGEST_EVENT),
    ],
    ids=range(9),
)
def test_a_bad_event_gets_an_empty_answer(checked, raw):
    checked(RULE, *BLOCK_NPM)
    assert answer(raw) == {}


@pytest.mark.parametrize("arguments", [[], ["nobody"], ["claude-code", "--odd"], ["codex", "--state", "/dev/null/x"]])
def test_bad_arguments_never_give_the_exit_code_that_blocks(arguments):
    done = run_saidonce("hook", *arguments, input=bash("ls"))
    assert (done.returncode, done.stdout) == (0, "{}\n")


def test_a_bug_of_ours_is_left_for_doctor_without_the_command(checked, monkeypatch):
    checked(RULE, *BLOCK_NPM)
    monkeypatch.setattr(Matcher, "step", lambda _, call, state: {}[call.command])
    assert answer(bash("npm login hunter2")) == {}
    assert "KeyError" in failure()
    assert "hunter2" not in failure()


def test_a_hook_that_runs_long_gives_up(checked, monkeypatch):
    checked(RULE, *BLOCK_NPM)
    answer(bash("ls"))
    monkeypatch.setattr(hook, "SECONDS", 0.05)
    monkeypatch.setattr(Matcher, "step", lambda *_: time.sleep(600))
    assert answer(bash("npm ci")) == {}
    assert "out of time" in failure()


def test_a_slow_pattern_blocks_nothing_and_spoils_no_other_check(checked):
    checked("Keep subjects plain.", "--run", "git commit", "--matches", "^(a|aa)+$", "--action", "block")
    checked(RULE, *BLOCK_NPM)
    reason = denial(f"git commit -m {'a' * 90}b && npm ci")
    assert (RULE in reason, "subjects" in reason) == (True, False)


def test_checks_hold_while_the_store_is_locked(checked, config):
    checked(RULE, *BLOCK_NPM)
    with FileLock(config.places.state / "store.lock"):
        assert denial("npm ci")


def test_a_damaged_store_is_mended_aloud_or_else_passed_over(checked, config, monkeypatch):
    checked(RULE, *BLOCK_NPM)
    with (config.places.state / "ledger.jsonl").open("ab") as ledger:
        ledger.write(b"noise\n")
    with monkeypatch.context() as patch, FileLock(config.places.state / "store.lock"):
        patch.setattr(hook, "SECONDS", 0.1)
        assert answer(bash("npm ci")) == {}
    assert "damaged" in answer(bash("npm ci"))["systemMessage"]
    assert denial("npm ci")


@pytest.mark.parametrize("content", ["", "[]", '{"ledger": 3}', '{"ledger": ["", 0]}'])
def test_a_damaged_cache_is_built_again(checked, config, content):
    checked(RULE, *BLOCK_NPM)
    answer(bash("ls"))
    (config.places.state / "hook/cache.json").write_text(content)
    assert denial("npm ci")


def test_a_scans_new_proposals_leave_the_cache_good(checked, store, monkeypatch):
    checked(RULE, *BLOCK_NPM)
    answer(bash("ls"))
    save(store, ready_proposal("a"))
    monkeypatch.delattr(slow_path, "SlowPath")
    assert denial("npm ci")


def test_the_usual_call_imports_nothing_slow(checked):
    checked(RULE, *BLOCK_NPM)
    answer(bash("ls"))
    command = [sys.executable, "-X", "importtime", SAIDONCE, "hook", "claude-code"]
    done = subprocess.run(command, input=bash("npm ci"), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert RULE in done.stdout
    assert not imported & {"typer", "dataclasses", "msgspec", "regex", "saidonce.core.model", "saidonce.core.projects"}


def test_a_session_starts_with_one_line_only_when_proposals_are_ready(store):
    start = event("SessionStart", source="startup")
    assert answer(start) == {}
    save(store, ready_proposal("a"), ready_proposal("b"))
    assert answer(start) == {"systemMessage": "saidonce: 2 proposals are ready. Run `saidonce` to review."}
    assert answer(event("SessionStart", source="compact")) == {}
    run("reject", "a")
    assert "1 proposal is ready" in answer(start, "gemini")["systemMessage"]


def test_remember_queues_the_users_words_once_and_makes_no_rule(review, project):
    typed = event("UserPromptSubmit", prompt="/remember  Ask before renaming a route ", cwd=str(project))
    first = answer(typed)
    assert answer(typed) == first
    (entry,) = review.queue()
    proposal = entry.proposal
    assert proposal.id in first["systemMessage"]
    assert proposal.wordings[proposal.suggested] == proposal.evidence[0].quote == "Ask before renaming a route"
    assert (proposal.origin, proposal.project, review.rules()) == ("human", str(project), [])


@pytest.mark.parametrize("prompt", ["/remember", "/remembering things", "I can't remember it", "say /remember x"])
def test_other_prompts_queue_nothing(review, prompt):
    assert (answer(event("UserPromptSubmit", prompt=prompt)), review.queue()) == ({}, [])


def test_remember_redacts_and_refuses(review, config, project):
    secret = "ghp_" + "a1B2" * 9
    answer(event("UserPromptSubmit", prompt=f"$remember Never print {secret}"), "codex")
    assert "limit" in answer(event("UserPromptSubmit", prompt="/remember " + "word " * 1000))["systemMessage"]
    config.places.config_file.write_text('exclude = ["shop"]')
    assert "excluded" in answer(event("UserPromptSubmit", prompt="/remember Hush", cwd=str(project)))["systemMessage"]
    assert len(review.queue()) == 1
    assert not any(secret in file.read_text() for file in config.places.state.rglob("*.json*"))


def test_choosing_to_block_says_when_no_agent_is_connected(checked):
    rule = checked(RULE, "--run", "npm")
    assert "No agent is connected" in run("check", rule, "--action", "block")
    run("connect", "codex", "--yes")
    assert "No agent is connected" not in run("check", rule, "--action", "remind")


def test_forgetting_takes_an_undone_rule_out_of_the_cache(config, project, review):
    answer(event("UserPromptSubmit", prompt="/remember Spare the walrus", cwd=str(project)))
    run("accept", review.queue()[0].proposal.id)
    run("check", review.rules()[0].id, *BLOCK_NPM)
    run("apply", "--yes")
    assert "walrus" in denial("npm ci", cwd=str(project))
    for _ in range(3):
        run("undo", "--yes")
    run("forget", "--project", project, "--yes")
    assert not any(b"walrus" in file.read_bytes() for file in (config.places.state / "hook").rglob("*.json"))


def test_the_hook_is_listed_in_the_help():
    assert "JSON on stdin" in attempt("hook", "--help").out
