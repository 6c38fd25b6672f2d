"""What the plots show, whether they are drawn as SVG or in a terminal. The score always runs upwards from 0 to 1."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from .design import ARMS, PROTOCOLS, Arm, Protocol
from .summary import Report, Scores, Unit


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


# A chart as an SVG file. Arms differ in shape as well as in colour.

_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 590, 70, 370
_GREY = "#666"
_COLOURS: dict[Arm, str] = {"none": "#555555", "rewrite": "#d55e00", "memory": "#0072b2"}
_SHAPES: dict[Arm, str] = {
    "none": "m-4.5,-4.5h9v9h-9z",
    "rewrite": "m0,-6l6,10.5h-12z",
    "memory": "m-5,0a5,5 0 1 0 10,0a5,5 0 1 0 -10,0",
}
_DODGE: dict[Arm, int] = {"none": -5, "rewrite": 0, "memory": 5}
"""On a curve, arms stand a little apart, so that equal scores do not hide each other."""


def as_svg(chart: Chart) -> str:
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 430" font-family="sans-serif" font-size="12">'
    parts = [head, '<rect width="780" height="430" fill="#fff"/>', *_frame(chart), *_data(chart), *_legend(), "</svg>"]
    return "\n".join(parts) + "\n"


def _frame(chart: Chart) -> Iterator[str]:
    yield _text(_LEFT, 26, chart.title, 'font-size="16" font-weight="bold"')
    yield _text(_LEFT, 46, chart.subtitle, f'fill="{_GREY}"')
    for score in (0, 0.25, 0.5, 0.75, 1):
        yield _line(f"M{_LEFT},{_y(score)}H{_RIGHT}", "#e4e4e4")
        yield _text(_LEFT - 8, _y(score) + 4, f"{score:.2f}", 'text-anchor="end"')
    yield _text(-(_TOP + _BOTTOM) / 2, 16, "score", 'transform="rotate(-90)" text-anchor="middle"')
    for x, label in chart.ticks:
        yield _text(_x(chart, x), _BOTTOM + 20, label, 'text-anchor="middle"')
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 44, chart.axis, 'text-anchor="middle"')
    for score, label in chart.levels:
        yield _line(f"M{_LEFT},{_y(score)}H{_RIGHT + 8}", _GREY, 'stroke-dasharray="2 4"')
        yield _text(_RIGHT + 14, _y(score) - 3, "paper, as reported (mixed):", f'fill="{_GREY}"')
        yield _text(_RIGHT + 14, _y(score) + 12, label, f'fill="{_GREY}"')


def _data(chart: Chart) -> Iterator[str]:
    def x_of(mark: Mark) -> float:
        return round(_x(chart, mark.x) + _DODGE[mark.arm] * chart.joined, 1)

    for arm, colour in _COLOURS.items():
        marks = [mark for mark in chart.marks if mark.arm == arm]
        if chart.joined and marks:
            yield _line("M" + "L".join(f"{x_of(mark)},{_y(mark.score)}" for mark in marks), colour, 'stroke-width="2"')
        for mark in marks:
            low, high = max(0, mark.score - mark.deviation), min(1, mark.score + mark.deviation)
            yield _line(f"M{x_of(mark)},{_y(low)}V{_y(high)}", colour, 'opacity="0.5"')
            yield _marker(arm, x_of(mark), _y(mark.score), mark.feedback)


def _legend() -> Iterator[str]:
    for row, (arm, label) in enumerate(ARMS.items()):
        yield _marker(arm, _RIGHT + 20, 276 + 20 * row, filled=True)
        yield _text(_RIGHT + 32, 280 + 20 * row, label)
    yield _text(_RIGHT + 14, 346, "hollow: feedback off", f'fill="{_GREY}"')
    yield _text(_RIGHT + 14, 364, "bars: standard deviation", f'fill="{_GREY}"')


def _x(chart: Chart, x: float) -> float:
    return round(_LEFT + chart.share(x) * (_RIGHT - _LEFT), 1)


def _y(score: float) -> float:
    return round(_BOTTOM - score * (_BOTTOM - _TOP), 1)


def _marker(arm: Arm, x: float, y: float, filled: bool) -> str:
    colour = _COLOURS[arm]
    return (
        f'<path d="M{x},{y}{_SHAPES[arm]}" stroke="{colour}" stroke-width="1.5" fill="{colour if filled else "#fff"}"/>'
    )


def _line(path: str, colour: str, style: str = "") -> str:
    return f'<path d="{path}" stroke="{colour}" fill="none" {style}/>'


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape("".join(filter(str.isprintable, text)))}</text>'
