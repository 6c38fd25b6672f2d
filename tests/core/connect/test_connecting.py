import errno
import json
import os
import resource
import subprocess
import sys
import tomllib

import pytest

from saidonce.core import clock
from saidonce.core.connect import connecting, settings
from saidonce.core.errors import StaleError, WriteError
from support.cli import attempt, run, run_json
from support.programs import SAIDONCE, run_saidonce

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "notify"}]}
KEPT = {
    ".claude/settings.json": json.dumps(
        {"hooks": {"PreToolUse": [THEIRS], "SessionStart": []}, "model": "é"}, indent=4
    ),
    ".claude.json": '\ufeff{\r\n\t"mcpServers": {},\r\n\t"tips": 1e+21\r\n}\r\n',
    ".codex/config.toml": '# mine\n[mcp_servers.docs]\ncommand = "docs"  # quick\n\n# colours\n[tui]\ntheme = "x"\n',
    ".codex/hooks.json": "{}\n",
    ".gemini/settings.json": '// mine\n{\n  "url": "https://x/*y*/", /* why */\n  "ui": {} // last\n}\n',
}


@pytest.fixture
def kept(home):
    for name, text in KEPT.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_bytes(text.encode())


def tree(home):
    paths = (path for path in home.rglob("*") if not path.is_relative_to(home / "state"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def status(agent):
    return next(each for each in run_json("doctor")["connections"] if each["agent"] == agent)


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"])
@pytest.mark.parametrize("has_settings", [True, False])
def test_connecting_twice_and_disconnecting_leaves_every_byte_as_it_was(agent, has_settings, home, request):
    if has_settings:
        request.getfixturevalue("kept")
    before = tree(home)
    assert f"hook {agent}" in run("connect", agent, "--yes")
    connected = tree(home)
    assert "already" in run("connect", agent)
    assert tree(home) == connected
    assert [status(agent)[key] for key in ("hook", "server", "last_ran", "faults")] == [True, True, "", []]
    run("disconnect", agent, "--yes")
    assert tree(home) == before
    assert "not connected" in run("disconnect", agent)


def test_nothing_is_written_without_a_yes(kept, home):
    before = tree(home)
    assert "+" in attempt("connect", "gemini", stdin="n\n").out
    assert attempt("connect", "gemini").code == 1
    assert tree(home) == before


def test_codex_waits_for_the_server_and_its_trust_step_is_named(kept, home):
    assert "Hooks need review" in run("connect", "codex", "--yes")
    server = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["saidonce"]
    assert (server["command"], server["required"], server["env"]) == (
        SAIDONCE,
        True,
        {"SAIDONCE_HOME": f"{home}/state"},
    )


def test_disconnecting_keeps_what_was_added_beside_ours(home):
    run("connect", "claude-code", "--yes")
    data = json.loads((file := home / ".claude/settings.json").read_text())
    data["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    file.write_text(json.dumps(data))
    run("disconnect", "claude-code", "--yes")
    assert [group["hooks"] for (group,) in json.loads(file.read_text())["hooks"].values()] == [THEIRS["hooks"]]


def test_a_moved_program_is_noticed_and_connecting_again_replaces_it(home):
    run("connect", "gemini", "--yes")
    sound = (file := home / ".gemini/settings.json").read_text()
    file.write_text(sound.replace(SAIDONCE, "/old/saidonce"))
    assert "/old/saidonce, which is gone" in run("doctor")
    run("connect", "gemini", "--yes")
    assert file.read_text() == sound


def test_doctor_tells_when_the_hook_ran_and_when_it_is_switched_off_or_lost(home):
    run("connect", "claude-code", "--yes")
    assert "has not run yet" in run("doctor")
    run("hook", "claude-code", stdin='{"hook_event_name": "UserPromptSubmit"}')
    assert "last ran" in run("doctor")
    file = home / ".claude/settings.json"
    file.write_text(settings.put_json(file.read_text(), ["disableAllHooks"], True))
    assert "runs no hooks" in status("claude-code")["faults"][0]
    file.write_text("{}")
    assert "lost our hook" in status("claude-code")["faults"][0]


def test_a_hook_that_has_not_run_since_the_agent_was_last_used_is_a_fault(config):
    run("connect", "codex", "--yes")

    def faults(used):
        return [fault for each in connecting.statuses(config.places, {"codex": used}) for fault in each.faults]

    assert faults(clock.days_ago(1)) == faults(clock.now()) == []
    assert "Hooks need review" in faults(clock.days_ago(-1))[0]


def test_a_remember_command_of_the_users_own_is_left_alone(home):
    (own := home / ".claude/commands/remember.md").parent.mkdir(parents=True)
    own.write_text("Mine")
    assert "your own" in attempt("connect", "claude-code", "--yes").err
    run("disconnect", "claude-code", "--yes")
    assert own.read_text() == "Mine"


def test_the_diff_hides_a_neighbouring_key(home):
    secret = "ghp_" + "a1B2" * 9
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"hub": {"token": secret}}}, indent=2))
    assert secret not in run("connect", "claude-code", "--yes")
    assert secret in (home / ".claude.json").read_text()


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_linked_file_stays_linked_and_keeps_its_mode(kept, home, link):
    file, real = home / ".gemini/settings.json", home / "dotfiles.json"
    file.rename(real).chmod(0o640)
    link(real, file)
    run("connect", "gemini", "--yes")
    assert (file.samefile(real), "saidonce" in real.read_text(), real.stat().st_mode & 0o777) == (True, True, 0o640)
    run("disconnect", "gemini", "--yes")
    assert (file.samefile(real), real.read_text()) == (True, KEPT[".gemini/settings.json"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n// why\n"a": 1,\n}', "comma before the closing bracket in line 4"),
        (b"[]", "an object"),
        (b'{"hooks": []}', "an object"),
        (b'{"hooks": {"BeforeTool": {}}}', "a list"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
)
def test_settings_that_cannot_be_used_are_named_and_left(kept, home, content, cause):
    (home / ".gemini/settings.json").write_bytes(content)
    before, result = tree(home), attempt("connect", "gemini", "--yes")
    assert (result.code, "settings.json" in result.err, cause in result.err, tree(home)) == (1, True, True, before)


def test_a_read_only_file_stops_all_before_the_preview(kept, home):
    (home / ".claude.json").chmod(0o444)
    before, result = tree(home), attempt("connect", "claude-code", "--yes")
    assert (result.out, "read-only" in result.err, tree(home)) == ("", True, before)


def test_an_unknown_agent_is_told_the_choices():
    assert "claude-code, codex, gemini" in attempt("connect", "cursor").err


def test_what_the_agent_writes_during_the_preview_or_our_write_is_kept(kept, home, config, monkeypatch):
    file, fsync = home / ".claude.json", os.fsync

    def agent_writes(name):
        file.write_bytes(settings.put_json(file.read_bytes().decode(), [name], 1).encode())

    def racing(descriptor):
        if list(home.glob("..claude.json.*")) and b"second" not in file.read_bytes():
            agent_writes("second")
        fsync(descriptor)

    shown = connecting.plan(config.places, "claude-code", connecting=True)
    agent_writes("first")
    monkeypatch.setattr(os, "fsync", racing)
    connecting.apply(config.places, shown)
    data = settings.read_json(file.read_text())
    assert (data["first"], data["second"], list(data["mcpServers"])) == (1, 1, ["saidonce"])


def test_a_change_that_was_not_shown_is_not_made(kept, home, config):
    shown = connecting.plan(config.places, "claude-code", connecting=True)
    (home / ".claude.json").write_text('{"mcpServers": {"saidonce": {"command": "mine"}}}')
    with pytest.raises(StaleError):
        connecting.apply(config.places, shown)


@pytest.mark.parametrize("step", range(8))
def test_a_full_disk_at_any_step_leaves_whole_files_that_disconnect_restores(kept, home, config, monkeypatch, step):
    before, calls, fsync = tree(home), iter(range(99)), os.fsync

    def filling(descriptor):
        if next(calls) >= step:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        try:
            connecting.apply(config.places, connecting.plan(config.places, "claude-code", connecting=True))
        except WriteError as error:
            assert "No space left" in str(error)
    run("disconnect", "claude-code", "--yes")
    assert tree(home) == before


def test_a_hard_linked_file_that_cannot_grow_stays_as_it_was(kept, home, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # the limit would leave half a .pyc file
    os.link(file := home / ".gemini/settings.json", home / "dotfiles.json")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    done = run_saidonce("connect", "gemini", "--yes", preexec_fn=limit)
    assert (f"Cannot write {file}" in done.stderr, file.read_text()) == (True, KEPT[".gemini/settings.json"])


@pytest.mark.parametrize("step", [2, 4, 6])
def test_a_killed_connect_is_finished_by_the_next(kept, home, step):
    before = tree(home)
    dying = f"""if True:
        import os
        from saidonce.tui.cli import main
        calls = iter(range(99))
        os.fsync = lambda _: next(calls) == {step} and os.kill(os.getpid(), 9)
        main(["connect", "codex", "--yes"])"""
    assert subprocess.run([sys.executable, "-c", dying], capture_output=True).returncode == -9
    run("connect", "codex", "--yes")
    assert status("codex")["faults"] == []
    run("disconnect", "codex", "--yes")
    assert tree(home) == before
