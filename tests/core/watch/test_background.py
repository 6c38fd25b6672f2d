import os
import signal
import subprocess
import sys
from dataclasses import replace
from unittest import mock

from saidonce.core.ingest import ScanReport, ScanRequest
from saidonce.core.watch import Background, Progress, WatchState
from support.models import lesson, stand_in
from support.scanning import UV, stored_texts, tell, tell_often, until


def test_the_child_scans_watches_and_takes_requests_in_silence(config, store, project, tmp_path, capfd):
    tell_often(config, project, lesson(UV), days_ago=100)
    tell(config, "now", project, "recent")
    events = []
    background = Background(config, ScanRequest(), events.append)
    with mock.patch("sys.stderr", mock.Mock(fileno=lambda: -1)):  # as under Textual
        background.start()
    try:
        until(lambda: WatchState("watching", 1) in events)
        assert any(isinstance(event, Progress) for event in events)
        assert [(each.turns, each.older) for each in events if isinstance(each, ScanReport)] == [(1, True)]
        tell(config, "now", project, "live")
        until(lambda: "live" in stored_texts(store))
        model = replace(config.model, command=stand_in(tmp_path))
        background.use(replace(config, distiller="command", model=model), ScanRequest(since="all"))
        until(lambda: [each.distiller for each in store.proposals.all()] == ["model"])
    finally:
        background.stop()
    assert tuple(capfd.readouterr()) == ("", "")


def test_the_child_and_its_model_end_when_the_parent_is_killed(config, project, tmp_path):
    tell(config, "s1", project, "first")
    alive = tmp_path / "alive"
    os.mkfifo(alive)
    command = stand_in(tmp_path, f"import time; held = open({str(alive)!r}, 'w'); time.sleep(20); held.write('on')\n")
    code = f"""
import time
from saidonce.core.ingest import ScanRequest
from saidonce.core.watch import Background
from saidonce.tui.cli.scan import DistillerChoice, configure
Background(configure(DistillerChoice.command, {command!r}), ScanRequest(), print).start()
time.sleep(90)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.DEVNULL) as parent, alive.open() as held:
        parent.send_signal(signal.SIGKILL)
        assert held.read() == ""
