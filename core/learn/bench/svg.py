"""A chart as an SVG file. Arms differ in shape as well as in colour."""

from collections.abc import Iterator
from html import escape

from .charts import Chart, Mark
from .design import ARMS, Arm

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
