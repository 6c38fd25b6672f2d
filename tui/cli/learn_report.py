"""What `learn` and `bench` print."""

import sys
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from saidonce.core.labels import count
from saidonce.core.learn import Outcome
from saidonce.core.learn.bench import ARMS, Bench, Report, Row
from saidonce.core.learn.bench.arms import Attempt
from saidonce.core.learn.bench.charts import Chart, amount, charts_of, spread
from saidonce.core.learn.requests import PURPOSES, SCORING, Cost
from saidonce.core.review import Review

from .output import print_json, say

_WIDTH, _HEIGHT = 50, 11
_PHASES = {"feedback": "with feedback", "off": "feedback off"}


def print_outcome(review: Review, outcome: Outcome, ungated: Path | None) -> None:
    say("Answer", bold=True)
    say(outcome.answer)
    if outcome.critique:
        score = "no score" if outcome.score is None else f"{outcome.score:g} on a scale from {outcome.scale}"
        say(f"\nCritique by {outcome.evaluator}: {score}", bold=True)
        say(outcome.critique)
    if outcome.refusals:
        say("\nThe agent's note was refused", bold=True)
        say("\n".join(outcome.refusals))
    tried = outcome.changed or outcome.refusals
    if outcome.proposals:
        say("\nIn the review queue" + ("" if tried else ", though the agent wrote no note"), bold=True)
        for proposal in review.proposals(outcome.proposals):
            say(f"{proposal.id}  {proposal.action}: {proposal.wordings[proposal.suggested]}")
        say("Later runs read what you accept. Review it with `saidonce`, or `saidonce show ID`.")
    elif ungated and outcome.changed:
        say(f"\nChanged in {ungated}: {', '.join(path.split('/', 2)[2] for path in outcome.changed)}")
    elif outcome.critique:
        say("\nThe agent changed no note." if ungated else "\nNothing new went to the review queue.")
    say("\n" + "; ".join(f"{purpose}: {_cost(cost)}" for purpose, cost in outcome.costs.items()).capitalize())


def print_estimate(run: Bench, cost: Cost, *, alone: bool, as_json: bool) -> None:
    """Before a run it goes to stderr, with the progress."""
    remaining, planned = len(run.remaining()), len(ARMS) * sum(len(chain.tasks) for chain in run.design.chains)
    if alone and as_json:
        plan = {"model": run.design.model, "planned": planned, "remaining": remaining}
        print_json(plan | {"estimate": cost, "chains": run.design.chains})
        return
    stream = sys.stdout if alone else sys.stderr
    shapes = Counter((each.protocol, each.with_feedback, len(each.tasks)) for each in run.design.chains)
    for (protocol, first, length), number in shapes.items():
        tasks = f"{count(first, 'task')} with feedback, then {length - first} with feedback off"
        say(f"{count(number, f'{protocol} chain')}: {tasks}.", stream=stream)
    done = f", of which {planned - remaining:,} are done" if remaining < planned else ""
    say(f"In three arms, that is {count(planned, 'attempt')}{done}.", stream=stream)
    if remaining:
        say(f"Estimate on {run.design.model}: about {_cost(cost)}.", stream=stream)


def print_attempt(attempt: Attempt, done: int, planned: int) -> None:
    score = "missing" if attempt.score is None else f"{attempt.score:.2f}"
    place = f"{attempt.chain}, task {attempt.position}, {ARMS[attempt.arm]}"
    say(f"[{done}/{planned}] {place}: {score}. {attempt.problem}".strip(), stream=sys.stderr)


def print_report(report: Report) -> None:
    if not report.attempts:
        return
    data = "ours, not the paper's" if report.data == "ours" else report.data
    start = " Memory starts from your approved rules." if report.from_memory else ""
    say(f"Tasks: {data}. Model: {report.model}. Seed {report.seed}.{start}")
    if len(report.attempts) < report.planned:
        say(f"Unfinished: {len(report.attempts):,} of {report.planned:,} attempts, so the arms cannot be compared yet.")
    if missing := sum(each.score is None for each in report.attempts):
        say(f"No score for {count(missing, 'attempt')}. Run the same command to try those again.")
    rows = sorted(report.rows, key=lambda row: (row.protocol != "related", row.phase, list(ARMS).index(row.arm)))
    for (protocol, phase), group in groupby(rows, lambda row: (row.protocol, row.phase)):
        say(f"\n{protocol.capitalize()} tasks, {_PHASES[phase]}", bold=True)
        say(_table_line("", ["score ± sd", "scored", "answer", "judge", "notes", "total", "scoring"]))
        for row in group:
            say(_table_line(ARMS[row.arm], _cells(row, report)))
    say(f"\nCosts are {report.unit} a task. Scoring only measures, so it is left out of the total.")
    say(f"The paper ({report.paper.source}):")
    say(f"{spread(report.paper.memory)} with memory, against {spread(report.paper.without_memory)} without.")
    for chart in charts_of(report):
        say(f"\n{chart.title}", bold=True)
        say("\n".join(_drawn(chart)))
    say(f"\nSpent: {_cost(report.spent)}.")
    say(f"results.json, any plots and the notes are in {report.folder}")


def _cost(cost: Cost) -> str:
    price = "" if cost.dollars is None else f", ${cost.dollars:.{2 if cost.dollars >= 0.1 else 4}f}"
    return f"{count(cost.requests, 'request')}, {count(cost.tokens, 'token')}{price}"


def _cells(row: Row, report: Report) -> list[str]:
    costs = [*(row.costs[purpose] for purpose in PURPOSES if purpose != SCORING), row.cost, row.costs[SCORING]]
    scored = f"{row.scores.scored}/{row.scores.scored + row.scores.missing}"
    return [spread(row.scores), scored, *(amount(cost, report.unit) if cost else "-" for cost in costs)]


def _table_line(label: str, cells: Sequence[str]) -> str:
    return f"{label:<18} {cells[0]:<11}" + "".join(f" {cell:>7}" for cell in cells[1:])


def _drawn(chart: Chart) -> list[str]:
    """Each arm is its letter. Those that fall on one place stand side by side."""

    def column(x: float) -> int:
        return round(chart.share(x) * (_WIDTH - len(ARMS)))

    levels = {round(score * (_HEIGHT - 1)): f"paper {label}" for score, label in chart.levels}
    grid = [list((". " if row in levels else "  ") * (_WIDTH // 2)) for row in range(_HEIGHT)]
    for mark in chart.marks:
        cells, wanted = grid[round(mark.score * (_HEIGHT - 1))], column(mark.x)
        free = [at for at in range(_WIDTH) if not cells[at].isalpha()] or [wanted]
        cells[min(free, key=lambda at: (abs(at - wanted), -at))] = mark.arm[0].upper() if mark.feedback else mark.arm[0]
    ticks = ""
    for x, label in chart.ticks:
        if (start := 5 + column(x) - (len(label) - 1) // 2) > len(ticks):
            ticks = ticks.ljust(start) + label
    lines = [
        f"{row / (_HEIGHT - 1):.1f} |{''.join(grid[row]).rstrip('' if row in levels else ' ')}{levels.get(row, '')}"
        for row in range(_HEIGHT)
    ]
    legend = "; ".join(f"{arm[0].upper()} {label}" for arm, label in ARMS.items())
    return [
        *reversed(lines),
        "    +" + "-" * _WIDTH,
        ticks,
        f"     {chart.axis}",
        f"     {legend}; small: feedback off",
    ]
