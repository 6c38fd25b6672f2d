"""A plot over time, the totals, and acceptance broken down."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Container

from saidonce.core.stats import Stats, gather

from ...widgets.pane import Pane
from ...widgets.rows import note
from ..view import NARROW, Hint, MainScreen
from .drawing import Section, breakdowns, section_rows, summary
from .plot import SERIES, TimePlot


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
