"""What checks add to a scan: the processor time of a first and of an idle scan with 50 checks, against none.

python tests/benchmarks/checks.py [--size 200]      in MB of generated logs
"""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parent.parent))

from saidonce.core.config import Config, Places
from saidonce.core.ingest import scan
from saidonce.core.ingest.scanning import Scan
from saidonce.core.model import Check
from saidonce.core.review import Draft, Review
from saidonce.core.review.checking import set_check
from support.calls import bash, claude_log, tool

COMMANDS = (
    "cd web && pnpm test {} 2>&1 | tail -20",
    "git -C api log -{} --stat",
    "git add -u && git commit -m \"$(cat <<'END'\nMend total {}\n\nIt was off by one.\nEND\n)\"",
    "grep -rn total{} src | head",
    "uv run pytest tests/test_{}.py -q",
)
CHECKS = [
    *(Check(run=(f"tool{number}", f"git push --option{number}")) for number in range(25)),
    *(Check(edit=(f"gen{number}/**",)) for number in range(10)),
    *(Check(edit=("**/*.py",), matches=rf"\bprint{number}\(") for number in range(5)),
    *(Check(run=("git commit",), matches=f"(?i)footer{number}:", branch=("main",)) for number in range(5)),
    *(Check(run=("git commit",), needs=("pytest", f"lint{number}"), after=("**/*.py",)) for number in range(5)),
]


def generate(folder, project, megabytes):
    """Sessions of about 1 MB and 80 calls, as real ones are: 22 commands, one of which fails, and 14 edits."""
    chance, code = random.Random(1), "    total = price * count\n" * 40
    for session in range(megabytes):
        steps = [bash(chance.choice(COMMANDS).format(chance.randrange(10**6))) for _ in range(21)]
        steps += [bash("make check", "Exit code 2\nno rule")]
        steps += [tool("Write", {"file_path": f"{project}/src/m{n}.py", "content": code}) for n in range(14)]
        steps += [tool("Read", {"file_path": "a.py", "filler": code * 20}) for _ in range(44)]
        claude_log(folder, f"s{session}", project, *chance.sample(steps, len(steps)))


def processor_time(review):
    before = sum(os.times()[:4])
    scan(review)
    return sum(os.times()[:4]) - before


def scans(home, name, checks):
    places = Places.from_environment({"HOME": str(home), "SAIDONCE_HOME": str(home / name)})
    review = Review.open(Config(places=places))
    for number, check in enumerate(checks):
        rule = review.add(Draft(text=f"Rule {number}.", scope="user"))
        set_check(review, review.line(rule.id), check)
    return processor_time(review), processor_time(review)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        generate(home / ".claude/projects/shop", home / "shop", parser.parse_args().size)
        scans(home, "warm-up", CHECKS[:1])
        with patch.object(Scan, "_follow_calls", return_value=()):
            base = scans(home, "base", [])
        print(f"calls never read: first scan {base[0]:.2f} s, idle {base[1]:.2f} s")
        for name, checks in (("no checks", []), ("50 checks", CHECKS)):
            first, idle = scans(home, name, checks)
            print(f"{name}: first scan {first:.2f} s ({first / base[0]:.2f}x), idle {idle:.2f} s")


if __name__ == "__main__":
    main()
