"""One figure over time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from textual.style import Style
from textual_plot import AxisFormatter, HiResMode, PlotWidget

from saidonce import themes
from saidonce.core.stats import Point, Stats

FEWEST_STEPS = 7
"""So that a first day is a bar, not a wall."""
TALL = 40
"""Terminal lines. In a lower plot, values far from the middle would share the line of its tick."""


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    value: Callable[[Point], float | None]
    tick: str
    """How to spell a value on the axis."""
    role: str


SERIES = (
    Series("Acceptance", lambda point: point.acceptance.rate, "{:.0%}", "good"),
    Series("Relapses", lambda point: point.relapses or None, "{:.0f}", "bad"),
    Series("Spending", lambda point: point.cost or None, "${:.2f}", "warning"),
)


class _Ticks(AxisFormatter):
    def __init__(self, labels: dict[float, str]) -> None:
        self._labels = labels

    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        return list(self._labels)

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [self._labels[tick] for tick in ticks]


class TimePlot(PlotWidget, can_focus=False):
    def __init__(self) -> None:
        super().__init__(allow_pan_and_zoom=False)

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 0, 1, 7

    def show(self, stats: Stats, series: Series) -> bool:
        """False if there is nothing to draw."""
        values = {at: value for at, point in enumerate(stats.over_time) if (value := series.value(point)) is not None}
        self.clear()
        if not values:
            return False
        inks = themes.load(self.app.theme).inks
        colour, top = _colour(inks[series.role]), 1.0
        if series is SERIES[0]:  # dots, since a rate of 0 would be no bar at all
            points = enumerate(stats.over_time)
            so_far = {at: point.cumulative.rate for at, point in points if point.cumulative.rate is not None}
            self.plot(list(so_far), list(so_far.values()), _colour(inks["key"]), HiResMode.BRAILLE)
            self.scatter(list(values), list(values.values()), "●", colour)
        else:
            self.bar(list(values), list(values.values()), 0.6, colour, HiResMode.QUADRANT)
            unit = 2 if series is SERIES[1] else 0.02  # so that the middle tick is a whole count, or a whole cent
            top = math.ceil(max(values.values()) / unit) * unit
        self.set_ylimits(0, top)
        parts = (0, 0.5, 1) if self.app.size.height >= TALL else (0, 1)
        self.set_y_formatter(_Ticks({top * part: series.tick.format(top * part) for part in parts}))
        self._date_axis(stats)
        return True

    def _date_axis(self, stats: Stats) -> None:
        last = len(stats.over_time) - 1
        steps = max(last + 1, FEWEST_STEPS)
        start, step = date.fromisoformat(stats.over_time[0].start), timedelta(7 if stats.step == "week" else 1)
        days = {at: start + at * step for at in range(last, last - steps, -math.ceil(steps / 7))}
        self.set_xlimits(last - steps + 0.4, last + 0.4 + steps / 25)  # room for the last date
        self.set_x_formatter(_Ticks({float(at): f"{day.day} {day:%b}" for at, day in sorted(days.items())}))


def _colour(style: Style) -> str:
    return style.foreground.rich_color.name if style.foreground else "default"
