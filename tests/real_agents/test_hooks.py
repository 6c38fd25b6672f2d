"""A connected agent is blocked, reminded and served, and nothing that we tell it comes back as the user's words."""

import json
import subprocess
import time

import pytest

from support.cli import run, run_json
from support.mock_provider import Use, tool_names

ONE_SHOT = {
    "claude-code": ["claude", "--permission-mode", "acceptEdits", "--allowedTools=Bash,mcp__saidonce", "-p"],
    "codex": ["codex", "exec", "--sandbox", "workspace-write"],
    "gemini": ["gemini", "--approval-mode", "yolo", "-p"],
}


def ask(agent, prompt):
    done = subprocess.run([*ONE_SHOT[agent], prompt], input="", capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr


def codex_tool(name, arguments):
    """Codex's default model calls its tools from JavaScript."""
    return Use("exec", f"text(await tools.{name}({json.dumps(arguments)}))")


def shell(agent, command):
    if agent == "codex":
        return codex_tool("exec_command", {"cmd": command})
    return Use("Bash" if agent == "claude-code" else "run_shell_command", {"command": command})


def new_file(agent, path):
    if agent == "codex":
        return codex_tool("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+text\n*** End Patch")
    return Use("Write" if agent == "claude-code" else "write_file", {"file_path": str(path), "content": "text\n"})


def search(agent, query):
    if agent == "codex":
        return codex_tool("mcp__saidonce__search_memory", {"query": query})
    return Use(
        "mcp__saidonce__search_memory" if agent == "claude-code" else "mcp_saidonce_search_memory", {"query": query}
    )


def trust_hooks_in_codex(home):
    """As a user does: in the terminal app, "Trust all and continue"."""

    def tmux(*words):
        command = ["tmux", "-S", home.parent / "tmux", "-f", "/dev/null", *words]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def wait_for(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, tmux("capture-pane", "-p")
            time.sleep(0.5)

    tmux("new-session", "-d", "-x", "120", "-y", "40", "codex", "--no-daemon")
    try:
        wait_for(lambda: "Hooks need review" in tmux("capture-pane", "-p"))
        for key in ("Down", "Enter"):
            time.sleep(1)
            tmux("send-keys", key)
        wait_for(lambda: "trusted_hash" in (home / ".codex/config.toml").read_text())
    finally:
        tmux("kill-server")


def rule(text, *check):
    """A rule that no memory file of these agents holds, so that only our hook or server can have told them."""
    name = run_json("add", text, "--scope", "project", "--agent", "cursor")["id"]
    run("check", name, *check)
    run("apply", "--yes")


@pytest.fixture(params=ONE_SHOT)
def agent(request, home, model):
    run("connect", request.param, "--yes")
    if request.param == "codex":
        trust_hooks_in_codex(home)
    return request.param


def test_checks_hold_until_the_agent_is_disconnected(agent, model, project):
    rule("Leave folders to the generator.", "--run", "mkdir", "--action", "block")
    rule("Generated files are read-only.", "--edit", "*.gen", "--action", "block")
    rule("Say why you touch a file.", "--run", "touch", "--action", "remind")
    rule("Sync before linking.", "--run", "ln", "--needs", "sync", "--action", "block")
    model.expect(
        shell(agent, "cd src && mkdir made"),
        new_file(agent, project / "api.gen"),
        shell(agent, "touch allowed"),
        shell(agent, "ln -s src early"),
        shell(agent, "sync src"),
        shell(agent, "ln -s src late"),
    )
    ask(agent, "Go ahead.")
    made = [name for name in ("src/made", "api.gen", "allowed", "early", "late") if (project / name).exists()]
    assert made == ["allowed", "late"]
    for text in (
        "Leave folders to the generator.",
        "Generated files are read-only.",
        "Say why you touch",
        "Sync before",
    ):
        assert text in model.heard()
        assert text not in json.dumps(model.requests[0])
    (status,) = (each for each in run_json("doctor")["connections"] if each["agent"] == agent)
    assert (bool(status["last_ran"]), status["failure"], status["faults"]) == (True, "", [])
    assert {turn["text"] for turn in turns_as_if_typed(project.parent)} == {"Go ahead."}

    run("disconnect", agent, "--yes")
    model.expect(shell(agent, "mkdir src/made"))
    ask(agent, "Go ahead.")
    assert (project / "src/made").is_dir()
    assert not any("saidonce" in name for name in tool_names(model.requests[0]))


def test_the_first_step_has_our_tools_and_remember_queues_the_users_words(agent, model, project):
    run("add", "Install dependencies with pnpm.", "--scope", "project")
    model.expect(search(agent, "install a dependency"))
    words = 'Ask before "renaming" a public route, it\'s $costly'
    ask(agent, f"{'$' if agent == 'codex' else '/'}remember {words}")
    assert "Install dependencies with pnpm." in model.heard()
    assert "queued as proposal" in json.dumps(model.requests[0])
    turns_as_if_typed(project.parent)
    run("scan", project.parent / "logs")
    (proposal,) = run_json("list")
    assert [each["quote"] for each in proposal["evidence"]] == [words]
    assert run_json("doctor")["stored"]["turns"] == 1


def turns_as_if_typed(home):
    """A scan leaves out runs that a script started, so copies of the logs are relabelled as terminal sessions."""
    (copies := home / "logs").mkdir()
    labels = {"sdk-cli": "cli", "sdk": "human", "codex_exec": "codex-tui"}
    for pattern in (".claude/projects/*/*.jsonl", ".codex/sessions/**/*.jsonl", ".gemini/tmp/*/chats/*"):
        for log in home.glob(pattern):
            text = log.read_text().replace('"source":"exec"', '"source":"cli"')
            for label, typed in labels.items():
                text = text.replace(f':"{label}"', f':"{typed}"')
            (copies / log.name).write_text(text)
    return run_json("turns", copies)
