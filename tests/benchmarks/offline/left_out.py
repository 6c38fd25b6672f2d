"""How many of each person's first ten proposals are real and distinct, with weights fitted to the others only.

Usage: python tests/benchmarks/offline/left_out.py FOLDER [--show] [--folds N]

With `--folds`, the people are dealt into N groups and a whole group is left out at a time, which is quicker.
"""

import argparse
from collections import Counter
from pathlib import Path

from fit import fit
from histories import group_of, read_histories, recurring

from saidonce.core.distill.offline import OfflineDistiller
from saidonce.core.distill.protocol import Job


def judged(proposals, labels):
    """The first ten, each with the labelled group that it is the first to hold, or None."""
    claimed, verdicts = set(), []
    for proposal in sorted(proposals, key=lambda proposal: -proposal.belief)[:10]:
        group = group_of(labels, {critique.turn for critique in proposal.evidence}, claimed)
        claimed.add(group)
        verdicts.append((proposal, group))
    return verdicts


def score(history, weights, show):
    (findings,) = OfflineDistiller(weights).distil(Job(unread=history.turns))
    rules = judged([each for each in findings.proposals if each.kind != "skill"], history.lessons)
    skills = judged([each for each in findings.proposals if each.kind == "skill"], history.routines)
    counts = Counter(
        shown=len(rules),
        real=sum(group is not None for _, group in rules),
        lessons=min(10, recurring(history.lessons)),
        skills=len(skills),
        skills_real=sum(group is not None for _, group in skills),
        routines=min(10, recurring(history.routines)),
    )
    print(f"{history.person}: {counts['real']} real of {counts['shown']} shown, of {counts['lessons']} lessons")
    for proposal, group in [*rules, *skills] if show else ():
        print(f"  {'real' if group else '-':4} x{proposal.occurrences:<3} {proposal.wordings[proposal.suggested]!r}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print the proposals too")
    parser.add_argument("--folds", type=int)
    asked = parser.parse_args()
    histories, total = read_histories(asked.folder), Counter()
    folds = asked.folds or len(histories)
    for left_out in (histories[fold::folds] for fold in range(folds)):
        weights = fit([history for history in histories if history not in left_out])
        for history in left_out:
            total.update(score(history, weights, asked.show))
    print("found {real} of {lessons} lessons in {shown} proposals".format_map(total))
    print("found {skills_real} of {routines} routines in {skills} skills".format_map(total))


if __name__ == "__main__":
    main()
