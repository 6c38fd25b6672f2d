import threading
import time

from saidonce.core.sources.process_pool import in_processes
from support.scanning import until


def doze(job):
    folder, seconds = job
    (folder / f"began-{seconds}").touch()
    time.sleep(seconds)
    (folder / f"ended-{seconds}").touch()
    return b"done"


def test_jobs_under_way_are_given_up_when_the_caller_leaves(home, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # a spawned worker could not import this module
    results = in_processes(doze, [(home, seconds) for seconds in (0, 20, 21, 22)], 2)
    assert next(results) == b"done"
    until(lambda: (home / "began-21").exists())
    results.close()
    assert [path.name for path in home.glob("ended-*")] == ["ended-0"]
