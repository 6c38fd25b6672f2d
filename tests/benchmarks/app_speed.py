"""First paint and key latency of the real command on a pseudo-terminal, with 2,000 proposals and 50,000 turns stored.

Run: .venv/bin/python tests/benchmarks/app_speed.py

First paint is the time from starting the process to the header's arrival, as a ratio to a bare Textual app's; the
two alternate, and the medians are compared. A key's latency is the time from writing it to the first frame that
shows its effect; the diff follows in a later frame. For the figure during a scan, 20,000 new turns wait in the logs.
"""

import fcntl
import json
import os
import pty
import random
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from saidonce.core import clock, ingest
from saidonce.core.config import Config, Places
from saidonce.core.model import Critique, Proposal, Turn, Wordings
from saidonce.core.review import Review

PROPOSALS, TURNS, NEW_TURNS, STARTS, ROUNDS = 2_000, 50_000, 20_000, 9, 20
SAIDONCE = [str(Path(sys.executable).with_name("saidonce"))]
BARE = [
    sys.executable,
    "-c",
    "from textual.app import App\nfrom textual.widgets import Static\n"
    "class Bare(App):\n    def compose(self): yield Static('Review')\nBare().run()",
]
ESCAPES = re.compile(rb"\x1b\[[0-9;?<>$]*[a-zA-Z]")
SYLLABLES = ["ka", "lo", "mi", "ren", "tu", "sha", "vo", "din", "pe", "qua", "zor", "bel"]
# Each key, and what the screen gains by it. The verdicts show their message, which the move after them clears.
KEYS = [
    ("j", "Gate|/[12],"),
    ("a", "narrow"),
    ("c", "meta"),
    ("\r", "Accepted|did nothing"),
    ("j", "preview\\. Press|Since|%"),
    ("e", "Skipped|did nothing"),
    ("k", "preview\\. Press|Since|%"),
]
random.seed(1)


def sentence(words: int) -> str:
    return " ".join("".join(random.choices(SYLLABLES, k=3)) for _ in range(words)) + "."


def fill_store(home: Path) -> None:
    project = home / "shop"
    (project / ".git").mkdir(parents=True)
    sections = (f"## {sentence(2)}\n\n" + "".join(f"- {sentence(9)}\n" for _ in range(12)) for _ in range(10))
    (project / "CLAUDE.md").write_text("\n".join(sections))
    review = Review.open(Config(places=Places.under(home)))
    common = {"agent": "claude-code", "project": str(project), "time": clock.now()}
    turns = [
        Turn(id=f"t{n}", text=sentence(14), before=sentence(25), session=f"s{n // 25}", **common) for n in range(TURNS)
    ]
    review.store.turns.put(*turns)
    ingest.scan(review)  # so that the stored turns count as read
    review.store.proposals.put(*(
        Proposal(
            id=f"{n:08x}",
            wordings=Wordings(sentence(14), sentence(9), sentence(7)),
            evidence=tuple(Critique.of(turn, turn.text) for turn in random.sample(turns, 2 + n % 4)),
            project=str(project),
            distiller="model",
            belief=random.random(),
        )
        for n in range(PROPOSALS)
    ))  # fmt: skip


def write_logs(home: Path) -> None:
    folder = home / ".claude/projects/shop"
    folder.mkdir(parents=True)
    for session in range(NEW_TURNS // 50):
        records = (
            {"type": "user", "uuid": f"{session}-{n}", "sessionId": f"new{session}", "cwd": str(home / "shop"),
             "timestamp": clock.now(), "message": {"role": "user", "content": f"No, never {sentence(12)}"}}
            for n in range(50)
        )  # fmt: skip
        (folder / f"new{session}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.started = time.perf_counter()
        self.seen = b""

    def read(self, patience: float) -> bytes:
        chunk = os.read(self.descriptor, 1 << 20) if select.select([self.descriptor], [], [], patience)[0] else b""
        self.seen += chunk
        return chunk

    def until(self, pattern: str) -> float:
        """Seconds from the start, or from the last key, until the pattern is drawn."""
        while not re.search(pattern.encode(), ESCAPES.sub(b"", self.seen)):
            if not self.read(60):
                raise TimeoutError(f"`{pattern}` was never drawn")
        return time.perf_counter() - self.started

    def press(self, key: str, pattern: str) -> float:
        rest = time.perf_counter() + 0.35
        while time.perf_counter() < rest:
            self.read(0.01)
        self.seen, self.started = b"", time.perf_counter()
        os.write(self.descriptor, key.encode())
        return self.until(pattern)


@contextmanager
def opened(command: list[str], home: Path) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 48, 160, 0, 0))
    env = {"HOME": str(home), "SAIDONCE_HOME": str(home / "state"), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
    terminal = Terminal(ours)
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=home)
    try:
        yield terminal
    finally:
        os.write(ours, b"\x11")  # ctrl+q
        while process.poll() is None:
            terminal.read(0.05)
        os.close(ours)
        os.close(theirs)


def first_paint(home: Path) -> bool:
    bare, ours, usable = [], [], []
    for _ in range(STARTS):
        with opened(BARE, home) as terminal:
            bare.append(terminal.until("Review"))
        with opened(SAIDONCE, home) as terminal:
            ours.append(terminal.until("Review"))
            usable.append(terminal.until("Gate"))
    base, paint, proposal = map(statistics.median, (bare, ours, usable))
    print(f"first paint: {paint:.2f} s, bare Textual {base:.2f} s: {paint / base:.2f}x (at most 2x)")
    print(f"first proposal on screen: {proposal:.2f} s, {proposal / base:.2f}x")
    return paint <= 2 * base


def latency(home: Path, state: str) -> bool:
    times = []
    with opened(SAIDONCE, home) as terminal:
        terminal.until(state)
        for key, pattern in KEYS * ROUNDS:
            times.append(terminal.press(key, pattern) * 1000)
            if state == "scanning" and b"watching" in terminal.seen:
                break
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"{len(times)} keys while {state}: median {median:.0f} ms, 95th percentile {high:.0f} ms (at most 50)")
    return high <= 50


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        fill_store(home)
        holds = [first_paint(home), latency(home, "watching")]
        write_logs(home)
        holds.append(latency(home, "scanning"))
    return int(not all(holds))


if __name__ == "__main__":
    sys.exit(main())
