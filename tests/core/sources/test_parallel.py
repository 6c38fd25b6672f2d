import multiprocessing
import os
import threading

import pytest

from saidonce.core.sources import parallel, process_pool, read, read_log, read_logs
from support.logs import agent, append, jsonl, user


@pytest.fixture
def logs(home, monkeypatch):
    monkeypatch.setattr(parallel, "PARALLEL_FROM", 0)
    monkeypatch.setattr(parallel, "_BATCH", 1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    return [append(home / f"{n}.jsonl", jsonl(agent(n, "Done."), user(n, f"turn {n}")) + b"oops\n") for n in range(4)]


def test_processes_give_the_same_readings_and_report_progress_even_beside_a_thread(logs, monkeypatch):
    expected, steps = list(map(read_log, logs)), []
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    monkeypatch.setattr(read, "scan_file", None)  # so that only fresh processes can do the work
    assert list(read_logs(logs, thorough=True, progress=lambda *step: steps.append(step))) == expected
    total = sum(path.stat().st_size for path in logs)
    assert (len(steps), steps[-1]) == (4, (total, total))


def test_a_process_that_may_have_no_children_reads_by_itself(logs, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert list(read_logs(logs, thorough=True)) == list(map(read_log, logs))


def test_nothing_is_lost_when_a_worker_dies(logs, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    monkeypatch.setattr(process_pool, "_start", lambda: os._exit(1))
    monkeypatch.setattr(process_pool.sys, "platform", "linux")
    assert list(read_logs(logs, thorough=True)) == list(map(read_log, logs))


def test_only_the_logs_that_changed_give_turns(logs):
    cursors = {str(path): read_log(path).cursor for path in logs}
    append(logs[1], jsonl(user(9, "new")))
    readings = list(read_logs(logs, cursors))
    assert (len(readings), [turn.text for reading in readings for turn in reading.turns]) == (4, ["new"])
