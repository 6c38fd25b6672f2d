"""CPU time of reading and planning memory, against one plain markdown-it parse of the same file.

Run by hand: python tests/benchmarks/memory_files.py
"""

import random
import tempfile
import time
from pathlib import Path

from markdown_it import MarkdownIt

from saidonce.core.config import Config, Places
from saidonce.core.markdown.diff import diff_lines
from saidonce.core.markdown.escaping import key_of
from saidonce.core.markdown.outline import parse
from saidonce.core.memory.inventory import read_memory
from saidonce.core.memory.plan import plan_rules
from saidonce.core.model import Rule, Target

DICE = random.Random(1)
WORDS = ["".join(DICE.choices("abcdefghilmnoprstu", k=DICE.randint(3, 9))) for _ in range(3000)]
TOPICS = ("tests", "commits", "comments", "packages", "secrets", "migrations", "builds")


def rules_for(file, count):
    texts = (f"Keep {DICE.choice(TOPICS)} {' '.join(DICE.choices(WORDS, k=8))}." for _ in range(count))
    return [Rule(id=text, text=text, targets=(Target(file=str(file)),)) for text in texts]


def timed(action):
    start = time.process_time()
    result = action()
    return result, time.process_time() - start


def measure(config, folder, count):
    folder.mkdir()
    file = folder / "CLAUDE.md"
    plan, planning = timed(lambda: plan_rules(config, rules_for(file, count)))
    file.write_bytes(plan.edits[0].after)
    _, plain = timed(lambda: MarkdownIt().parse(file.read_text()))
    parse.cache_clear()
    key_of.cache_clear()
    _, reading = timed(lambda: read_memory(config, [str(folder)], plan.rules))
    _, typing = timed(lambda: [diff_lines(plan_rules(config, [rule]).edits[0]) for rule in rules_for(file, 10)])
    for name, seconds in (("plan all", planning), ("read_memory", reading), ("one keystroke", typing / 10)):
        print(f"{count:>5} rules  {name:<14} {seconds * 1000:7.0f} ms  {seconds / plain:5.1f} x a parse")


def main():
    with tempfile.TemporaryDirectory() as name:
        home = Path(name).resolve()
        for count in (200, 5000):
            measure(Config(places=Places.under(home)), home / str(count), count)


if __name__ == "__main__":
    main()
