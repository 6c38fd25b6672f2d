"""The presets, against stand-ins that print what the agents' programs print."""

import json
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import pytest

from saidonce.core.distill.model import estimate
from saidonce.core.errors import ModelError
from saidonce.core.llm import CapError, Offer, RequestError, open_client
from support.models import stand_in
from support.records import make_turn

REPLY = '{"word": "hi"}'
TOKENS = {"input": 900, "output": 40, "reasoning": 10, "cache": {"read": 100, "write": 0}}
ANSWERS = {
    "claude": [
        {"type": "result", "result": "", "structured_output": {"word": "hi"},
         "usage": {"input_tokens": 900, "cache_read_input_tokens": 100, "output_tokens": 50}},
    ],
    "codex": [
        {"type": "error", "message": "Reconnecting... 1/5"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": REPLY}},
        {"type": "turn.completed", "usage": {"input_tokens": 1000, "cached_input_tokens": 100, "output_tokens": 50}},
    ],
    "gemini": [
        {"session_id": "s", "response": REPLY,
         "stats": {"models": {"m": {"tokens": {"prompt": 1000, "cached": 100, "candidates": 40, "thoughts": 10}}}}},
    ],
    "opencode": [{"type": "text", "part": {"text": REPLY}}, {"type": "step_finish", "part": {"tokens": TOKENS}}],
}  # fmt: skip
SIGNED_OUT = {
    "claude": {"type": "result", "is_error": True, "api_error_status": 401, "result": "Bad key"},
    "codex": {"type": "turn.failed", "error": {"message": "unexpected status 401 Unauthorized: Bad key"}},
    "gemini": {"session_id": "s", "error": {"message": "Bad key", "code": 401}},
    "opencode": {"type": "error", "error": {"name": "APIError", "data": {"message": "Bad key", "statusCode": 401}}},
}


@dataclass(frozen=True)
class Answer:
    word: str


@pytest.fixture
def ask(config, store, tmp_path):
    """Ask a stand-in that runs `code`, then answers. Gives the answer, and how the program was called."""

    def ask(name, code="", records=None, **settings):
        printed = "\n".join(map(json.dumps, ANSWERS[name] if records is None else records))
        command = stand_in(tmp_path / "bin", f"{code}\nprint({printed!r})", name=name)
        model = replace(config.model, command=command, **settings)
        client = open_client(replace(config, distiller="command", model=model), store)
        answer = client.ask_for(Answer, "Be brief.", "See @~/notes.txt", purpose="read", role="reader", effort="low")
        return answer, json.loads((tmp_path / f"bin/{name}.calls").read_text().splitlines()[-1])

    return ask


@pytest.mark.parametrize("name", ANSWERS)
def test_the_reply_and_the_usage_are_those_that_the_program_reports(ask, store, name):
    answer, call = ask(name, "print('Warning: [old version')")
    (spent,) = store.spending.all()
    assert (answer, spent.input_tokens, spent.output_tokens) == (Answer("hi"), 1000, 50)
    assert call["files"] == [] and not Path(call["folder"]).exists()
    assert ("--model" in call["arguments"]) == (name == "claude")


@pytest.mark.parametrize("name", ANSWERS)
def test_a_program_that_is_signed_out_stops_the_run_and_costs_nothing(ask, store, name):
    with pytest.raises(ModelError, match=r"Bad key.*signed in") as caught:
        ask(name, records=[SIGNED_OUT[name]])
    assert not isinstance(caught.value, RequestError) and len(store.spending) == 0


@pytest.mark.parametrize("name", ANSWERS)
def test_a_wrapper_that_prints_the_bare_reply_is_understood(ask, name):
    assert ask(name, records=[{"word": "hi"}])[0] == Answer("hi")


@pytest.mark.parametrize("record", [{"type": "turn.completed", "usage": 3}, {"type": "turn.failed", "error": []}])
def test_a_report_of_an_unknown_shape_is_a_malformed_reply(ask, record):
    with pytest.raises(RequestError, match="malformed"):
        ask("codex", records=[record])


def test_claude_gets_no_tools_no_attachments_and_the_schema(ask):
    _, call = ask("claude", "assert os.environ['CLAUDE_CODE_DISABLE_ATTACHMENTS'] == '1'")
    options = dict(pairwise(call["arguments"]))
    assert (options["--tools"], options["--disallowedTools"], options["--effort"]) == ("", "mcp__*", "low")
    assert json.loads(options["--json-schema"])["required"] == ["word"]
    assert {"--no-session-persistence", "--safe-mode"} <= set(call["arguments"])


def test_codex_keeps_the_users_config_with_its_servers_off(ask, config):
    config.places.codex.mkdir()
    (config.places.codex / "config.toml").write_text('model_provider = "own"\n[mcp_servers."my.db"]\ncommand = "db"\n')
    arguments = ask("codex", reader="gpt-small")[1]["arguments"]
    assert {"--ephemeral", "features.shell_tool=false", 'mcp_servers={"my.db"={enabled=false}}'} <= set(arguments)
    assert "--ignore-user-config" not in arguments and arguments[-2:] == ["--model", "gpt-small"]


def test_gemini_gets_the_sign_in_and_nothing_else_of_the_users_home(ask, config, tmp_path):
    own = config.places.gemini
    own.mkdir()
    (own / "settings.json").write_text(
        '{ // mine\n"security": {"auth": {"selectedType": "oauth"}}, "hooks": {"a": 1},}'
    )
    (own / "oauth_creds.json").write_text("token")
    (own / "GEMINI.md").write_text("Private.")
    seen = tmp_path / "seen"
    ask("gemini", f"import shutil; shutil.copytree(os.environ['GEMINI_CLI_HOME'] + '/.gemini', {str(seen)!r})")
    settings = json.loads((seen / "settings.json").read_text())
    assert settings["security"] == {"auth": {"selectedType": "oauth"}} and "hooks" not in settings
    assert sorted(file.name for file in seen.iterdir()) == ["oauth_creds.json", "settings.json"]
    assert (own / "oauth_creds.json").read_text() == "token"


def test_opencode_keeps_a_provider_from_the_environment(ask, monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"model": "own/small", "share": "auto"}')
    load = "c = json.loads(os.environ['OPENCODE_CONFIG_CONTENT'])"
    kept = "(c['model'], c['share'], c['agent']['saidonce']['permission'])"
    ask("opencode", f"{load}; assert {kept} == ('own/small', 'disabled', {{'*': 'deny'}})")


def test_estimates_and_caps_count_what_the_program_adds(ask, config):
    def tokens(command):
        model = replace(config.model, command=command)
        return estimate([make_turn("Use uv.")], replace(config, distiller="command", model=model)).tokens

    bare, codex = tokens("my-model"), tokens("codex")
    config.places.codex.mkdir()
    (config.places.codex / "AGENTS.md").write_text("word " * 600)
    assert codex > bare + 3 * 4000 and tokens("codex") == codex + 3 * 1000
    with pytest.raises(CapError):
        ask("codex", max_tokens=6000)
    assert ask("opencode", max_tokens=6000)[0] == Answer("hi")


def test_an_offer_names_what_cannot_be_stopped():
    assert "AGENTS.md" in Offer("command", "", "codex").caveats[0]
    assert "run as it is" in Offer("command", "", "codex exec").caveats[0]
    assert Offer("anthropic", "").caveats == ()


def test_a_negative_count_gives_way_to_our_estimate(ask, store):
    ask(
        "codex",
        records=[ANSWERS["codex"][1], {"type": "turn.completed", "usage": {"input_tokens": -9, "output_tokens": 1}}],
    )
    assert store.spending.all()[0].input_tokens > 4000
