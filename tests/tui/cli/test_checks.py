import json
import shlex
import sys

from support.calls import claude_log
from support.cli import attempt, run, run_json


def added(text="Use pnpm."):
    return run_json("add", text, "--scope", "user")["id"]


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
    command = shlex.join([sys.executable, "-c", f"import sys; sys.stdin.read(); print({json.dumps(reply)!r})"])
    first, second = added(), added("Never use yarn.")
    config.places.config_file.write_text(f'distiller = "command"\nmodel.command = {json.dumps(command)}\n')
    suggested = run_json("check", first, "--suggest", "--yes")["check"]
    assert (suggested["run"], suggested["action"]) == (["yarn"], "count")
    assert run_json("check", "--suggest", "--yes") == {"queued": 1}
    (proposal,) = run_json("list")
    assert "Counts running `yarn`" in run("show", proposal["id"])
    run("accept", proposal["id"])
    assert {each["rule"] for each in run_json("replay")} == {first, second}
