"""From appending a correction to a log until the app is told of it, with 50,000 turns stored: well under a second.

python tests/benchmarks/watch_latency.py [TURNS]
"""

import queue
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from many_turns import environment, write_history

from saidonce.core.config import Config, Places
from saidonce.core.ingest import ScanReport, ScanRequest
from saidonce.core.review import Review
from saidonce.core.watch import Background, WatchState
from saidonce.core.watch.live import Live
from support.programs import SAIDONCE
from support.scanning import UV, tell

ROUNDS = 10
SETTLE = 15
"""Seconds for the watcher to load the store, which it does once, just after it starts."""


def wait_for(events, wanted):
    while not wanted(events.get(timeout=300)):
        pass


def measure(home):
    """For each round, the seconds until the turn is distilled, and until the Live screen has it, marked."""
    config = Config(places=Places.under(home))
    events = queue.Queue()
    background = Background(config, ScanRequest(), events.put)
    live = Live(config, Review(config).store)
    background.start()
    try:
        wait_for(events, lambda event: isinstance(event, WatchState) and event.mode != "scanning")
        live.poll()
        time.sleep(SETTLE)
        for number in range(ROUNDS):
            started = time.perf_counter()
            tell(config, f"live{number}", home / "code" / "project0", UV)
            wait_for(events, lambda event: isinstance(event, ScanReport) and event.distilled)
            distilled = time.perf_counter() - started
            assert live.poll().lines[-1].signal
            yield distilled, time.perf_counter() - started
            time.sleep(0.3)
    finally:
        background.stop()


if __name__ == "__main__":
    turns = int(sys.argv[1]) if sys.argv[1:] else 50_000
    with tempfile.TemporaryDirectory() as folder:
        write_history(Path(folder), turns)
        subprocess.run([SAIDONCE, "scan"], stdout=subprocess.DEVNULL, env=environment(Path(folder)), check=True)
        distilled, shown = zip(*measure(Path(folder)), strict=True)
    for name, times in (("distilled", distilled), ("marked for the Live screen", shown)):
        middle, first, worst = statistics.median(times), times[0], max(times)
        print(f"With {turns:,} stored, a turn is {name} in {middle:.2f} s (first {first:.2f} s, worst {worst:.2f} s)")
    sys.exit(max(shown) >= 1)
