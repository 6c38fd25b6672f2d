"""Time `saidonce audit` on 5,000 rules, and on a fifth of them to show how it grows.

Run it as `python tests/benchmarks/audit_speed.py`. It exits 1 if the full audit takes five seconds or more.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from saidonce.core.config import Config, Places
from saidonce.core.review import Review
from saidonce.core.review.amendments import rule_of_line

RULES, LIMIT = 5000, 5.0
OPENINGS = ["Always check", "Never change", "Prefer", "Document", "Review", "Do not cache", "Validate", "Log"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def write_rules(project: Path, total: int) -> None:
    """One rule in a hundred repeats another, and one in a hundred names a path that is not there."""
    chance = random.Random(1)
    names = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(2000)]
    rules = []
    for number in range(total):
        first, second, third, fourth = chance.sample(names, 4)
        rule = f"{chance.choice(OPENINGS)} the {first} {second} before the {third} reaches the {fourth} service."
        special = {98: f"Read `docs/{first}.md` about the {second} {third}.", 99: rules[-2] if number > 1 else rule}
        rules.append(special.get(number % 100, rule))
    (project / ".git").mkdir(parents=True)
    (project / ".claude" / "rules").mkdir(parents=True)
    for start in range(0, total, 125):
        items = "".join(f"- {rule}\n" for rule in rules[start : start + 125])
        (project / ".claude" / "rules" / f"part-{start}.md").write_text(f"# Part {start}\n\n{items}", encoding="utf-8")


def measure(total: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        project = home / "project"
        write_rules(project, total)
        review = Review(Config(places=Places.under(home)))
        review.store.rules.put(*(rule_of_line(line) for line in review.memory([str(project)])))
        command = [str(Path(sys.executable).with_name("saidonce")), "audit", "--json"]
        env = {"HOME": str(home), "SAIDONCE_HOME": str(review.config.places.state)}
        used, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        report = json.loads(subprocess.run(command, cwd=project, env=env, capture_output=True, check=True).stdout)
        took, used = time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    print(f"{report['lines']:,} rules: {took:.2f} s ({used:.2f} s of CPU), {len(report['findings'])} findings")
    return took


if __name__ == "__main__":
    small, full = measure(RULES // 5), measure(RULES)
    print(f"Five times the rules take {full / small:.1f} times as long.")
    sys.exit(full >= LIMIT)
