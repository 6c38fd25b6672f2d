"""How many of each person's first ten proposals are real, distinct rules, with weights fitted to the others only.

Usage: python tests/benchmarks/offline/left_out.py FOLDER [--show]
"""

import argparse
from pathlib import Path

from fit import fit
from histories import read_histories

from saidonce.core.distill.offline import OfflineDistiller
from saidonce.core.distill.protocol import Job


def judged(history, weights):
    """The proposals, best first, each with the lesson that it is the first to hold, or None."""
    (findings,) = OfflineDistiller(weights).distil(Job(unread=history.turns))
    claimed, verdicts = set(), []
    for proposal in sorted(findings.proposals, key=lambda proposal: -proposal.belief):
        lesson = history.lesson_of({critique.turn for critique in proposal.evidence}, claimed)
        claimed.add(lesson)
        verdicts.append((proposal, lesson))
    return verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print the proposals too")
    asked = parser.parse_args()
    histories, scores = read_histories(asked.folder), []
    for history in histories:
        verdicts = judged(history, fit([other for other in histories if other is not history]))
        scores.append(sum(lesson is not None for _, lesson in verdicts[:10]))
        print(f"{history.person}: {scores[-1]} of the first ten; {len(verdicts)} proposals")
        for proposal, lesson in verdicts[:10] if asked.show else ():
            print(f"  {'real' if lesson else '-':4} x{proposal.occurrences:<3} {proposal.wordings[proposal.suggested]}")
    print(f"{sum(scores)} of {10 * len(scores)} are real rules {scores}")


if __name__ == "__main__":
    main()
