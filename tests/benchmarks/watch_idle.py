"""The CPU that an idle `saidonce watch` uses, over thousands of logs of all agents: under 1% of a core. Linux only.

python tests/benchmarks/watch_idle.py [LOGS] [SECONDS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from many_turns import environment

from support import more_logs as make
from support.logs import append, jsonl
from support.programs import SAIDONCE
from support.scanning import UV, exchange

SETTLE = 10


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def add_other_agents(home, sessions):
    """This many sessions in each store of the agents that keep logs in an editor's folders or in databases."""
    editor = make.cursor_database(home / ".config/Cursor/User/globalStorage/state.vscdb")
    opencode = make.opencode_database(home / ".local/share/opencode/opencode.db")
    for number in range(sessions):
        text = f"Go on with step {number}."
        make.put_chat(editor, f"t{number}", {"type": 1, "text": text})
        make.put_session(opencode, f"ses_{number}", make.opencode(number, "user", text))
        chat = {"kind": 0, "v": make.chat(make.request(number, text))}
        for name, records in {
            f".cursor/projects/p{number % 20}/agent-transcripts/t{number}/t{number}.jsonl": [make.cursor("user", text)],
            f".copilot/session-state/{number}/events.jsonl": [make.copilot(number, "user.message", content=text)],
            f".config/Code/User/workspaceStorage/{number % 50}/chatSessions/{number}.jsonl": [chat],
            f".pi/agent/sessions/p{number % 20}/{number}.jsonl": [make.PI_HEADER, make.pi(number, "user", text)],
        }.items():
            append(home / name, jsonl(*records))
    editor.close()
    opencode.close()


def idle_share(home, seconds):
    with subprocess.Popen([SAIDONCE, "watch"], stdout=subprocess.PIPE, text=True, env=environment(home)) as watch:
        try:
            next(line for line in watch.stdout if "Ctrl-C" in line)
            time.sleep(SETTLE)
            before = cpu_seconds(watch.pid)
            time.sleep(seconds)
            return (cpu_seconds(watch.pid) - before) / seconds
        finally:
            watch.terminate()


if __name__ == "__main__":
    logs = int(sys.argv[1]) if sys.argv[1:] else 5_000
    seconds = int(sys.argv[2]) if sys.argv[2:] else 180
    shares = []
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for number in range(logs):
            log = home / ".claude" / "projects" / f"project{number % 100}" / f"{number}.jsonl"
            append(log, exchange(f"Go on with step {number}.", str(number), home / f"project{number % 100}", 1))
        for number in range(100):  # with a proposal waiting, each sweep also reads every project's memory
            append(home / f"project{number}" / "CLAUDE.md", b"".join(b"- Keep rule %d.\n" % n for n in range(50)))
        append(log, exchange(UV, str(logs - 1), home / "project0"))
        add_other_agents(home, logs // 25)
        for mode, settings in (("hints", ""), ("polling", "polling = true\n")):
            append(home / "state" / "config.toml", settings.encode())
            shares.append(idle_share(home, seconds))
            print(f"{logs:,} logs, by {mode}: {shares[-1]:.2%} of a core over {seconds} s")
    sys.exit(max(shares) >= 0.01)
