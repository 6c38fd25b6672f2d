"""The command route and its presets, against stand-in programs."""

import json
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest
from filelock import FileLock

from saidonce.core.errors import ModelError, SaidonceError
from saidonce.core.llm import Conversation, Tool, available_routes, open_client
from support.models import stand_in


@pytest.fixture
def folder(tmp_path):
    """The one folder on PATH."""
    return tmp_path / "bin"


@pytest.fixture
def connect(config, store):
    def connect(command, **settings):
        model = replace(config.model, command=command, **settings)
        return open_client(replace(config, distiller="command", model=model), store)

    return connect


def calls(folder, name="model"):
    return [json.loads(line) for line in (folder / f"{name}.calls").read_text().splitlines()]


def test_the_prompt_goes_on_stdin_and_no_shell_reads_the_command(connect, folder, store):
    client = connect(stand_in(folder, "print('Grüß dich')") + " '$HOME; a b' *")
    assert client.ask("Be brief.", "Héllo " * 50_000, purpose="judge") == "Grüß dich"
    (call,) = calls(folder)
    assert call["arguments"] == ["$HOME; a b", "*"]
    assert call["prompt"].startswith("Be brief.\n\nHéllo")
    (spent,) = store.spending.all()
    assert spent.cost is None and spent.input_tokens > 50_000


def test_a_script_named_from_the_working_folder_is_found(connect, home):
    (home / "reply.py").write_text("print('Found')")
    assert connect(f"{sys.executable} -S reply.py").ask("", "Hello", purpose="judge") == "Found"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("sys.exit('Working\\nNot logged in.')", r"exited with status 1 \(Not logged in\)"),
        ("pass", "printed nothing"),
        ("print(prompt)", "only repeated the prompt"),
        ("while True: print('on and on ' * 10)", "cut off"),
    ],
)
def test_a_failing_program_gives_one_sentence(connect, folder, code, words):
    with pytest.raises(ModelError, match=words):
        connect(stand_in(folder, code)).ask("", "Hello", purpose="read")


@pytest.mark.parametrize(("command", "words"), [("claude", "not found"), ("", "needs a command"), ("a 'b", "quote")])
def test_a_command_that_cannot_run_is_named_and_costs_nothing(connect, store, command, words):
    with pytest.raises(SaidonceError, match=words):
        connect(command).ask("", "Hello", purpose="read")
    assert len(store.spending) == 0


def test_the_time_limit_ends_the_program(connect, folder):
    with pytest.raises(ModelError, match=r"timed out after 0\.1 seconds"):
        connect(stand_in(folder, "import time; time.sleep(600)"), timeout=0.1).ask("", "Hello", purpose="read")


def test_giving_up_ends_the_programs_children_too(connect, folder, home):
    lock, started = home / "held", home / "started"
    code = (
        f"import fcntl, time\nheld = open({str(lock)!r}, 'w'); fcntl.flock(held, fcntl.LOCK_EX)\n"
        f"if not os.fork(): open({str(started)!r}, 'w')\ntime.sleep(60)"
    )
    client = connect(stand_in(folder, code))

    def stop_once_started():
        while not started.exists():
            time.sleep(0.01)
        client.stop()

    threading.Thread(target=stop_once_started, daemon=True).start()
    with pytest.raises(ModelError, match="Stopped"):
        client.ask("", "Hello", purpose="read")
    with FileLock(lock, timeout=20) as free:  # only when both holders are dead
        assert free.is_locked


def test_tools_are_asked_for_as_json_actions_and_each_prompt_stands_alone(connect, folder):
    action = json.dumps({"tool": "read", "arguments": {"path": "tone"}})
    client = connect(stand_in(folder, f"print('Short it is.' if 'result_of' in prompt else 'Let me look. {action}')"))
    talk = Conversation(client, "Help.", [Tool("read", "Read a note.", {"type": "object"})])
    assert talk.say("Write it.", purpose="answer", handle=lambda c: f"{c.arguments['path']}: terse") == "Short it is."
    assert all(text in calls(folder)[1]["prompt"] for text in ("Help.", "Read a note.", "Write it.", "tone: terse"))


def test_a_model_that_never_answers_is_stopped(connect, folder):
    client = connect(stand_in(folder, """print('{"tool": "guess"}')"""))
    with pytest.raises(ModelError, match="2 times without answering"):
        Conversation(client, "", [Tool("read", "", {})]).say("Go.", purpose="answer", handle=str, steps=2)
    assert "`guess` is not available" in calls(folder)[1]["prompt"]


def test_routes_are_noticed_without_running_anything(config, folder):
    assert available_routes(config) == []
    stand_in(folder, name="codex")
    api, codex = available_routes(config, {"PATH": str(folder), "ANTHROPIC_API_KEY": "dummy"})
    assert (api.distiller, api.label) == ("anthropic", "the Anthropic API")
    assert (codex.applied_to(config).distiller, codex.applied_to(config).model.command) == ("command", "codex")
    assert not (folder / "codex.calls").exists()


def test_an_offer_names_a_foreign_server_without_its_password(config):
    (offer,) = available_routes(replace(config, model=replace(config.model, base_url="http://me:pw@localhost:8080/")))
    assert offer.label == "the server at localhost:8080"


def test_noticing_routes_and_estimating_do_not_load_the_sdk():
    code = (
        "import sys; from saidonce.core import config, llm; from saidonce.core.distill import model;"
        "c = config.load_config(); llm.available_routes(c); model.estimate([], c); sys.exit('anthropic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_no_route_opens_before_the_user_has_agreed(config, store):
    with pytest.raises(ModelError, match="No model has been chosen"):
        open_client(config, store)
