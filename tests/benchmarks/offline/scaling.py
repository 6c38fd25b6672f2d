"""How the offline distiller's CPU time and memory grow with the history, and what one more turn costs.

Usage: python tests/benchmarks/offline/scaling.py
"""

import random
import resource
import time
from pathlib import Path

from saidonce.core.distill.offline import OfflineDistiller
from saidonce.core.distill.protocol import Job
from saidonce.core.model import Turn


def invented_texts(number, seed):
    """Distinct turns of one to three sentences, a fifth of which teach, each about some module or other."""
    chance = random.Random(seed)
    tasks = (Path(__file__).parent / "tasks.txt").read_text().splitlines()
    teaching = (Path(__file__).parent / "teaching.txt").read_text().splitlines()
    nouns = sorted({word for text in tasks for word in text.split() if len(word) > 4 and word.isalpha()})

    def sentence():
        said = chance.choice(teaching if chance.random() < 0.2 else tasks).rstrip("?")
        return f"{said} in the {chance.choice(nouns)} {chance.choice(nouns)} module."

    return [" ".join(sentence() for _ in range(chance.randint(1, 3))) for _ in range(number)]


def turns_of(texts, first=0):
    return [
        Turn(id=f"t{at}", text=text, session=f"s{at // 10}", number=at % 10 + 1, time=f"{at:09}", project="/code/shop")
        for at, text in enumerate(texts, first)
    ]


def timed(distiller, job):
    started = time.process_time()
    (findings,) = distiller.distil(job)
    return time.process_time() - started, findings


def main():
    timed(OfflineDistiller(), Job(unread=turns_of(invented_texts(10, 0))))
    copies, _ = timed(OfflineDistiller(), Job(unread=turns_of(invented_texts(250, 1) * 100)))
    print(f"25,000 turns, 100 copies of 250 texts: {copies:.1f} s")
    small, _ = timed(OfflineDistiller(), Job(unread=turns_of(invented_texts(5_000, 2))))
    distiller = OfflineDistiller()
    large, found = timed(distiller, Job(unread=turns_of(invented_texts(50_000, 3))))
    print(f"5,000 turns: {small:.1f} s; 50,000: {large:.1f} s, {large / small:.1f}x; {len(found.proposals)} proposals")

    noted, later = list(found.noted), []
    for turn in turns_of(invented_texts(40, 4), 50_000):
        seconds, step = timed(distiller, Job(unread=[turn], noted=noted, proposals=found.proposals))
        noted += step.noted
        later.append(seconds)
    print(f"one more turn, warm: at most {max(later) * 1000:.0f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB (on Linux)")
    del distiller
    job = Job(unread=turns_of(["Use pnpm, not npm."], 60_000), noted=noted, proposals=found.proposals)
    print(f"one more turn, in a new process: {timed(OfflineDistiller(), job)[0]:.1f} s for {len(noted):,} notes")


if __name__ == "__main__":
    main()
