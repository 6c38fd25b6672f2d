"""Until the user names a model, nothing opens a network connection: not in a child process, nor with a key at hand."""

import json
import subprocess
import sys

from support.models import stand_in
from support.scanning import UV, tell_often

# Python loads this at the start of every process, children included. The hook notes, and then refuses.
HOOK = """
import os, sys

def note(*what):
    with open(os.environ["NOTES"], "a") as notes:
        print(*what, file=notes)

def hook(event, arguments):
    local = event == "socket.__new__" and arguments[1] == 1  # AF_UNIX, which asyncio wakes itself with
    if event.startswith("socket.") and event != "socket.gethostname" and not local:
        note("network", event)
        raise OSError("no network")

note("started", sys.orig_argv[-1])
sys.addaudithook(hook)
"""
JOURNEY = """
import json, queue, socket, sys
from contextlib import suppress
from saidonce.core.config import load_config
from saidonce.core.ingest import ScanRequest
from saidonce.core.watch import Background, WatchState
from support.cli import run, run_json
from support.scanning import TESTS, tell_often

config, events = load_config(), queue.Queue()
run("scan")
run("accept", run_json("list")[0]["id"])
run("apply", "--yes")
found = run_json("recall", "install a package with pip")
for command in ("audit", "export", "stats", "doctor"):
    run(command)
run("scan", "--estimate")

watcher = Background(config, ScanRequest(), events.put)
watcher.start()
while events.get(timeout=60) != WatchState("watching", 1):
    pass
tell_often(config, sys.argv[1], TESTS, days_ago=1, prefix="live")
while not getattr(events.get(timeout=60), "proposals", ()):
    pass
watcher.stop()

with suppress(OSError):
    socket.socket()  # to show that the hook works
print(json.dumps(found))
"""


def test_the_offline_path_opens_no_network_connection(config, project, tmp_path, monkeypatch, pytestconfig):
    tell_often(config, project, UV)
    for agent in ("claude", "codex"):
        stand_in(tmp_path / "bin", name=agent)
    (tmp_path / "hook").mkdir()
    (tmp_path / "hook" / "sitecustomize.py").write_text(HOOK)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path / 'hook'}:{pytestconfig.rootpath / 'tests'}")
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")

    done = subprocess.run([sys.executable, "-c", JOURNEY, project], cwd=project, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "uv" in json.loads(done.stdout)[0]["text"]
    assert (tmp_path / "notes").read_text().splitlines() == [
        f"started {project}",
        "started saidonce.core.watch.child",
        "network socket.__new__",
    ]
    assert not list((tmp_path / "bin").glob("*.calls"))
