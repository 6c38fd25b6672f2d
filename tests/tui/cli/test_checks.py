import json
import shlex
import sys

from support.calls import claude_log
from support.cli import attempt, run, run_json


def added(text="Use pnpm."):
    return run_json("add", text, "--scope", "user")["id"]


def model_replies(config, reply):
    command = shlex.join([sys.executable, "-c", f"import sys; sys.stdin.read(); print({json.dumps(reply)!r})"])
    config.places.config_file.write_text(f'distiller = "command"\nmodel.command = {json.dumps(command)}\n')


def test_check_shows_past_hits_and_apply_puts_it_in_force(config, project):
    claude_log(config.places.claude / "projects" / "shop", "s1", project, "cd web && yarn up", "yarn why a")
    rule = added()
    assert "yarn why a" in run("check", rule, "--run", "yarn", "--action", "block")
    shown = run("check", rule, "--except", "yarn why")
    assert "Blocks running `yarn`, except `yarn why`" in shown and "yarn why a" not in shown
    assert "Blocks running" in run("apply", "--yes")
    (found,) = run_json("replay")
    assert (found["rule"], found["before"]) == (rule, {"applied": 1, "broken": 1, "unknown": 0})
    assert [(hit["session"], hit["call"]) for hit in found["hits"]] == [("s1", "yarn up")]
    run("check", rule, "--remove")
    assert "No longer checked" in run("apply", "--yes")
    assert run_json("replay") == []


def test_a_flag_without_a_trigger_is_refused():
    assert "either commands or files" in attempt("check", added(), "--action", "block").err


def test_the_model_suggests_checks_for_one_rule_or_for_all(config):
    reply = {"checks": [{"rule": 0, "check": {"run": ["yarn"], "action": "block"}}, {"rule": 9, "check": None}]}
    first, second = added(), added("Never use yarn.")
    model_replies(config, reply)
    suggested = run_json("check", first, "--suggest", "--yes")["check"]
    assert (suggested["run"], suggested["action"]) == (["yarn"], "count")
    assert run_json("check", "--suggest", "--yes") == {"queued": 1}
    (proposal,) = run_json("list")
    assert "Counts running `yarn`" in run("show", proposal["id"])
    run("accept", proposal["id"])
    assert {each["rule"] for each in run_json("replay")} == {first, second}


def test_a_list_of_one_regex_is_read_and_a_longer_one_costs_only_its_own_check(config):
    added("Leave no print calls."), added("Never use yarn.")
    checks = [{"edit": "*.py", "matches": ["print"]}, {"edit": "*.py", "lacks": ["one", "two"]}]
    model_replies(config, {"checks": [{"rule": at, "check": check} for at, check in enumerate(checks)]})
    assert run_json("check", "--suggest", "--yes") == {"queued": 1}
    assert "matches `print`" in run("show", run_json("list")[0]["id"])


def test_an_old_suggestion_does_not_replace_a_check_that_was_given_since(config):
    rule = added()
    model_replies(config, {"checks": [{"rule": 0, "check": {"run": ["yarn"]}}]})
    run("check", "--suggest", "--yes")
    (proposal,) = run_json("list")
    run("check", rule, "--run", "yarn", "--action", "block")
    assert "given another check" in attempt("accept", proposal["id"]).err
    assert [each["check"]["action"] for each in run_json("replay")] == ["block"]
