"""How soon the Search screen of the real command answers a key, on a pseudo-terminal, with 50,000 turns stored.

Run: .venv/bin/python tests/benchmarks/search_speed.py [TURNS]

The turns are invented: English words by Zipf's law, so that a common word matches most of them, and a name of their
own. Their median length is 20 words, and one in a hundred is a paste of 1,000. A key's latency is the time from
writing it to the end of the last frame that it brings. Each query is typed a letter at a time. The yardstick is a
plain `in` over every turn, in the same run.
"""

import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from itertools import accumulate
from pathlib import Path

from app_speed import SAIDONCE, Terminal, opened

from saidonce.core import clock
from saidonce.core.config import Config, Places
from saidonce.core.model import Turn
from saidonce.core.review import Review

LIMIT_MS, QUERIES, QUIET = 100, 8, 0.25


def english() -> list[str]:
    """The words of the standard library's source, commonest first."""
    sources = sorted(Path(random.__file__).parent.glob("*.py"))
    counts = Counter(word for file in sources for word in re.findall("[a-z]{2,}", file.read_text("utf-8").lower()))
    return [word for word, _ in counts.most_common()]


def fill_store(home: Path, size: int, chance: random.Random) -> list[Turn]:
    words = english()
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def turn(number: int) -> Turn:
        length = 1000 if number % 100 == 0 else max(3, int(chance.lognormvariate(3, 0.7)))
        return Turn(
            id=f"{number:016x}",
            text=" ".join([*chance.choices(words, cum_weights=weights, k=length), f"item{number}."]),
            before="That is done.",
            agent=("claude-code", "codex")[number % 2],
            project=str(home / f"project{number // 25 % 20}"),
            session=f"s{number // 25}",
            time=clock.days_ago(80 * (1 - number / size)),
        )

    turns = [turn(number) for number in range(size)]
    Review.open(Config(places=Places.under(home))).store.turns.put(*turns)
    return turns


def answer_time(terminal: Terminal, key: str) -> float:
    """Milliseconds until the screen stops changing."""
    terminal.press(key, "(?s).")
    last = time.perf_counter()
    while terminal.read(QUIET):
        last = time.perf_counter()
    return (last - terminal.started) * 1000


def main() -> int:
    size, chance = int(sys.argv[1]) if sys.argv[1:] else 50_000, random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        turns = fill_store(home, size, chance)
        queries = [" ".join(turn.text.split()[:3]) for turn in chance.sample(turns, QUERIES)]
        started = time.perf_counter()
        for query in queries:
            sum(query in turn.text.casefold() for turn in turns)
        plain = (time.perf_counter() - started) / QUERIES * 1000
        typed, like = [], []
        with opened(SAIDONCE, home) as terminal:
            terminal.until("watching")
            opening = terminal.press("F", "go to the results")
            for query in queries:
                typed += [answer_time(terminal, key) for key in query]
                answer_time(terminal, "\r")
                like.append(answer_time(terminal, "l"))
                answer_time(terminal, "/")
    median, high = statistics.median(typed), statistics.quantiles(typed, n=20)[-1]
    print(f"{size:,} turns: the first opening, which builds the index, takes {opening:.1f} s")
    print(f"{len(typed)} typed keys: median {median:.0f} ms, 95th percentile {high:.0f} ms (at most {LIMIT_MS})")
    print(f"more like this: median {statistics.median(like):.0f} ms, slowest {max(like):.0f} ms")
    print(f"a plain substring pass takes {plain:.0f} ms, so a key takes {median / plain:.1f}x that")
    return int(max(high, statistics.median(like)) > LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())
