"""The benchmark's charts: what they show, which the terminal draws too, and saving them as SVG."""

import io
import math
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ...files import replace_file
from .design import ARMS, PROTOCOLS, Arm, Protocol
from .summary import Report, Scores, Unit

_STYLES: dict[Arm, tuple[str, str, float]] = {
    "none": ("#555555", "s", -0.05),
    "rewrite": ("#d55e00", "^", 0),
    "memory": ("#0072b2", "o", 0.05),
}
"""An arm's colour and shape, and a sideways nudge so that equal scores on a curve do not hide each other."""


@dataclass(frozen=True, slots=True)
class Mark:
    arm: Arm
    x: float
    score: float
    deviation: float
    feedback: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Chart:
    name: str
    title: str
    subtitle: str
    axis: str
    span: tuple[float, float]
    ticks: tuple[tuple[float, str], ...]
    marks: tuple[Mark, ...]
    joined: bool
    """An arm's marks lie on a line."""
    levels: tuple[tuple[float, str], ...]
    """The paper's figures, as scores with a label."""

    def share(self, x: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        return (x - self.span[0]) / (self.span[1] - self.span[0])


def charts_of(report: Report) -> list[Chart]:
    """A learning curve and a plot of cost against score, for each protocol that has a score."""
    scored = [name for name in PROTOCOLS if any(row.protocol == name and row.scores.scored for row in report.rows)]
    return [draw(report, protocol) for protocol in scored for draw in (_curve, _costs)]


def spread(scores: Scores) -> str:
    """Such as `0.78 ± 0.10`."""
    if scores.mean is None:
        return "missing"
    return f"{scores.mean:.2f}" + ("" if scores.deviation is None else f" ± {scores.deviation:.2f}")


def amount(cost: float, unit: Unit) -> str:
    return f"{cost:,.0f}" if unit == "tokens" else f"${cost:.4f}"


def _curve(report: Report, protocol: Protocol) -> Chart:
    points = sorted((point for point in report.curve if point.protocol == protocol), key=lambda point: point.position)
    last = points[-1].position
    return Chart(
        name=f"curve-{protocol}",
        title=f"Learning curve, {protocol} tasks",
        subtitle=_subtitle(report),
        axis="task in the chain",
        span=(0.5, last + 0.5),
        ticks=tuple((position, str(position)) for position in range(1, last + 1, math.ceil(last / 20))),
        marks=tuple(
            Mark(arm, point.position, point.scores.mean, point.scores.deviation or 0, point.phase == "feedback")
            for arm in ARMS
            for point in points
            if point.arm == arm and point.scores.mean is not None
        ),
        joined=True,
        levels=_levels(report),
    )


def _costs(report: Report, protocol: Protocol) -> Chart:
    marks = tuple(
        Mark(row.arm, row.cost, row.scores.mean, row.scores.deviation or 0, row.phase == "feedback")
        for row in report.rows
        if row.protocol == protocol and row.scores.mean is not None
    )
    rough = max(mark.x for mark in marks) * 1.05 / 4 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if factor * power >= rough)
    return Chart(
        name=f"cost-{protocol}",
        title=f"Cost against score, {protocol} tasks",
        subtitle=_subtitle(report),
        axis=f"{report.unit} a task: answering, judging and note-taking",
        span=(0, 4 * step),
        ticks=tuple((number * step, amount(number * step, report.unit)) for number in range(5)),
        marks=marks,
        joined=False,
        levels=_levels(report),
    )


def _subtitle(report: Report) -> str:
    return f"tasks: {report.data}; model: {report.model}; seed {report.seed}"


def _levels(report: Report) -> tuple[tuple[float, str], ...]:
    figures = {"memory": report.paper.memory, "without": report.paper.without_memory}
    return tuple((scores.mean or 0, f"{name} {spread(scores)}") for name, scores in figures.items())


def save_charts(report: Report) -> bool:
    """Write each chart to the run's folder as SVG. False if the `bench` extra, which draws them, is not installed."""
    if find_spec("matplotlib") is None:
        return False
    for chart in charts_of(report):
        replace_file(Path(report.folder, f"{chart.name}.svg"), _as_svg(chart))
    return True


def _as_svg(chart: Chart) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"svg.fonttype": "none", "text.parse_math": False}):
        figure = Figure((9, 4.5), layout="constrained")
        figure.suptitle(f"{chart.title}\n{''.join(filter(str.isprintable, chart.subtitle))}")
        axes = figure.add_subplot(xlabel=chart.axis, ylabel="score", xlim=chart.span, ylim=(-0.03, 1.03))
        axes.set_xticks([x for x, _ in chart.ticks], [label for _, label in chart.ticks])
        for score, label in chart.levels:
            axes.axhline(score, color="grey", linestyle=":")
            axes.text(chart.span[1], score, f" paper (mixed tasks):\n {label}", color="grey", va="center")
        for arm, (colour, shape, nudge) in _STYLES.items():
            marks = [mark for mark in chart.marks if mark.arm == arm]
            xs, scores = [mark.x + nudge * chart.joined for mark in marks], [mark.score for mark in marks]
            deviations, line = [mark.deviation for mark in marks], "-" * chart.joined
            axes.errorbar(xs, scores, deviations, fmt=shape + line, color=colour, label=ARMS[arm])
            faces = [colour if mark.feedback else "white" for mark in marks]
            axes.scatter(xs, scores, marker=shape, facecolors=faces, edgecolors=colour, zorder=3)
        figure.legend(loc="outside lower center", ncols=3, title="hollow: feedback off; bars: standard deviation")
        figure.savefig(content := io.BytesIO(), format="svg")
    return content.getvalue()
