"""Invented histories of any size, for the benchmarks of scanning and watching. No two turns are the same."""

import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support.scanning import exchange

TURNS_A_SESSION = 20
VERBS = ("add", "fix", "move", "rename", "check", "split", "cache", "log", "validate", "document", "test", "remove")
TASKS = (
    "Please {verb} the {one} {two} so that the {three} still works.",
    "The {one} fails when {two} is empty. Can you {verb} the {three} and tell me what you find?",
    "Looks good. Next, {verb} {one} in the {two} module, then open a pull request for {three}.",
    "What does {one} do with the {two}? I thought that {three} would {verb} it.",
)
CORRECTIONS = (
    "No, always use {one} for the {two}, not {other}. Now {verb} the {three}.",
    "Don't put {one} in the {two}. I told you before. Then {verb} the {three}.",
    "Why did you change the {one} again? Never touch {two} without asking. Just {verb} the {three}.",
)


def write_history(home, turns, seed=1):
    """Logs in Claude Code's default place, over 25 days and 10 projects. One turn in six is a correction."""
    chance = random.Random(seed)
    words = ["".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)) for _ in range(5000)]
    lessons = [(chance.choice(CORRECTIONS), *chance.sample(words, 3)) for _ in range(turns // 25)]
    for session in range(turns // TURNS_A_SESSION):
        project = home / "code" / f"project{session % 10}"
        project.mkdir(parents=True, exist_ok=True)
        content = []
        for number in range(session * TURNS_A_SESSION, (session + 1) * TURNS_A_SESSION):
            task = chance.choice(TASKS), *chance.sample(words, 3)
            form, one, two, other = chance.choice(lessons) if number % 6 == 0 else task
            three = f"{chance.choice(words)}{number}"
            text = form.format(verb=chance.choice(VERBS), one=one, two=two, other=other, three=three)
            content.append(exchange(text, f"session{session}", project, 25 * (1 - number / turns)))
        log = home / ".claude" / "projects" / project.name / f"session{session}.jsonl"
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"".join(content))


def environment(home):
    return {"HOME": str(home), "SAIDONCE_HOME": str(home / "state"), "LANG": "C.UTF-8"}
