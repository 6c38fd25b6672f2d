"""The Stats screen: a plot over time, the totals, and acceptance broken down."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from textual.app import ComposeResult
from textual.containers import Container
from textual.style import Style
from textual_plot import AxisFormatter, HiResMode, PlotWidget

from saidonce import themes
from saidonce.core.labels import count
from saidonce.core.stats import Point, Share, Stats, gather

from ..shell.screen import NARROW, Hint, MainScreen
from ..widgets.pane import Pane
from ..widgets.rows import BLANK, Row, excerpt, ink, labelled, note

# Figures as titled sections of bars. Every rate shows its counts.

Section = tuple[str, list[Row]]
LABEL = 21
BAR = 20


def summary(stats: Stats) -> list[Section]:
    relapses = stats.relapses
    most = max(*stats.funnel.values(), 1)
    relapsed = [
        _share("rules relapsed", relapses.rules, "bad"),
        labelled("lines by hand", f"{relapses.hand_written:,} relapsed", LABEL),
        labelled("said again", count(relapses.turns, "time"), LABEL),
        *(
            Row(ink(excerpt(each.text, 200), "quiet", one_line=True), ink(f"×{each.relapses:<3}", "bad"))
            for each in relapses.worst
        ),
    ]
    checks = [
        row
        for each in stats.checks
        for row in (note(excerpt(each.text, 200)), note(each.label, "warning" if each.after.broken else "quiet", " "))
    ]
    spent = [labelled(name[: LABEL - 1], each.label, LABEL) for name, each in stats.spending_by_model.items()]
    total = labelled("in all", stats.spending.label, LABEL) if spent else note("No model has been asked.", "quiet")
    return [
        ("Acceptance", [_share("accepted", stats.acceptance), labelled("waiting", f"{stats.pending:,}", LABEL)]),
        ("From turns to rules", [_bar(name, n / most, f"{n:,}", "agent") for name, n in stats.funnel.items()]),
        *([("Checks", checks)] if checks else []),
        ("Relapses", relapsed),
        ("Spending", [total, *spent]),
    ]


def breakdowns(stats: Stats) -> list[Section]:
    tables = [(title, rows) for title, shares in stats.tables().items() if (rows := _shares(shares))]
    later = "Once you have decided something: acceptance by what was said, by kind, by project and more."
    return tables or [("No verdict yet", [note(later, "quiet")])]


def section_rows(sections: Iterable[Section]) -> list[Row]:
    return [row for title, rows in sections for row in (BLANK, note(title, "heading"), *rows)][1:]


def _shares(shares: Mapping[str, Share]) -> list[Row]:
    return [_share(name, share) for name, share in shares.items() if share.total]


def _share(name: str, share: Share, role: str = "good") -> Row:
    return _bar(name, share.rate or 0, share.label, role)


def _bar(name: str, part: float, figure: str, role: str) -> Row:
    filled = max(round(part * BAR), part > 0)
    bar = ink("━" * filled, role) + ink("┄" * (BAR - filled), "faint")
    name = name if len(name) < LABEL else "…" + name[2 - LABEL :]
    return labelled(" ".join(name.split()), bar + ink(f"  {figure}"), LABEL)


# One figure over time.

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
        self.set_ylimits(0, top * 1.001)  # a value on the limit itself is not drawn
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


class StatsScreen(MainScreen):
    PLACE = "Stats"

    def __init__(self) -> None:
        super().__init__()
        self._stats: Stats | None = None
        self._series = 0
        self._section = 0
        self._plot = TimePlot()
        self._no_plot = Pane()
        self._chart = Container(self._plot, self._no_plot, id="chart", classes="framed")
        self._summary = Pane(id="summary", classes="framed")
        self._breakdown = Pane(id="breakdown", classes="framed")

    def body(self) -> ComposeResult:
        yield from (self._chart, Container(self._summary, self._breakdown, id="panes"))

    async def load(self) -> None:
        self._stats = await self.shell.work(gather, self.shell.review)
        self._draw_plot()
        self._draw_sections()

    def on_resize(self) -> None:
        self._draw_sections()

    @property
    def _wide(self) -> bool:
        return self.app.size.width >= NARROW

    def _sections(self) -> list[Section]:
        """On a narrow screen one pane holds them all."""
        if self._stats is None:
            return []
        return breakdowns(self._stats) if self._wide else summary(self._stats) + breakdowns(self._stats)

    def _draw_sections(self) -> None:
        if self._stats and (sections := self._sections()):
            self._section %= len(sections)
            self._summary.update(section_rows(summary(self._stats)), title="Totals")
            caption = f"{self._section + 1}/{len(sections)}"
            self._breakdown.show(section_rows(sections[self._section :]), title="Breakdown", caption=caption)

    def _draw_plot(self) -> None:
        if self._stats is None:
            return
        series = SERIES[self._series % len(SERIES)]
        drawn = self._plot.show(self._stats, series)
        self._chart.set_class(not drawn, "-empty")
        self._chart.border_title = f"{series.name} by {self._stats.step}"
        so_far = f"● each {self._stats.step} · the line is all so far: {self._stats.acceptance.label}"
        self._chart.border_subtitle = so_far if drawn and series is SERIES[0] else ""
        start = f" {self.shell.keymap.press(show_review='review proposals')}" * (series is SERIES[0])
        self._no_plot.show([note(f"Nothing to plot yet.{start}", "quiet")])

    def panes(self) -> Sequence[Pane]:
        return (self._breakdown, self._summary) if self._wide else (self._breakdown,)

    def hints(self) -> Sequence[str | Hint]:
        moves = (Hint("previous_breakdown next_breakdown"), Hint("down up", "plot"), Hint("page_down"))
        return (*moves, "palette", "help", "quit")

    def do_down(self) -> None:
        self._series += 1
        self._draw_plot()

    def do_up(self) -> None:
        self._series -= 1
        self._draw_plot()

    def do_next_breakdown(self) -> None:
        self._section += 1
        self._draw_sections()

    def do_previous_breakdown(self) -> None:
        self._section -= 1
        self._draw_sections()
