"""Panes of text. They lay out only what is in view, so a key costs the same whatever they hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from saidonce import themes

from .rows import NOTHING, Row, ink, joined

T = TypeVar("T")


class Inked(Widget):
    """A widget that draws lines in the theme's inks."""

    ALLOW_SELECT = False

    def line(self, y: int) -> Content:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        base = self.visual_style
        parts = self.line(y).render(Style.null(), end="", parse_style=themes.load(self.app.theme).ink)
        strip = Strip([Segment(text, (base + style).rich_style) for text, style in parts])
        return strip.adjust_cell_length(self.size.width, base.rich_style)


class Pane(Inked):
    """Rows that wrap and scroll. The border of `frame`, by default its own, says when there is more."""

    DEFAULT_CSS = "Pane { height: 1fr; }"

    def __init__(self, rows: Iterable[Row] = (), *, id: str | None = None, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self.frame: Widget | None = None
        self._caption = ""
        self._load(rows, 0)

    def _load(self, rows: Iterable[Row], reveal: int | range) -> None:
        self._source: Iterator[Row] = iter(rows)
        self._rows: list[Row] = []
        self._reveal: range | None = range(reveal, reveal + 1) if isinstance(reveal, int) else reveal
        self._top = 0
        self._restart(0)

    def _restart(self, width: int) -> None:
        self._width = width
        self._lines: list[Content] = []
        self._starts: list[int] = []

    def show(
        self, rows: Iterable[Row], *, title: str | None = None, caption: str = "", reveal: int | range = 0
    ) -> None:
        """Replace the rows, with those numbered in `reveal` in the middle."""
        self._load(rows, reveal)
        self._caption = caption
        if title is not None:
            self._frame.border_title = ink(title, one_line=True)
        self._place()
        self.refresh(layout=self.styles.is_auto_height)

    def update(self, rows: Iterable[Row], *, title: str | None = None, caption: str = "") -> None:
        """Replace the rows, and stay where the reader has scrolled to."""
        top, reveal = self._top, self._reveal
        self.show(rows, title=title, caption=caption, reveal=reveal or 0)
        if reveal is None:
            self.scroll_lines(top)

    @property
    def _frame(self) -> Widget:
        return self.frame or self

    def _lay_out(self, width: int, lines: int = 0, rows: int = 0) -> None:
        """Wrap rows until there are this many lines and rows, or no more."""
        if width != self._width:
            self._restart(width)
        while len(self._lines) < lines or len(self._starts) < rows:
            if len(self._starts) == len(self._rows):
                if (row := next(self._source, None)) is None:
                    return
                self._rows.append(row)
            self._starts.append(len(self._lines))
            self._lines.extend(self._rows[len(self._starts) - 1].lines(width))

    def _place(self) -> None:
        width, height = self.size
        if not width:
            return
        if self._reveal is not None:
            self._lay_out(width, rows=self._reveal.stop + 1)
            starts = [*self._starts, len(self._lines)]
            first, end = (starts[min(row, len(starts) - 1)] for row in (self._reveal.start, self._reveal.stop))
            self._top = min(first, (first + end - height) // 2)
        self._lay_out(width, max(self._top, 0) + height + 1)
        self._top = max(0, min(self._top, len(self._lines) - height))
        above, below = self._top > 0, len(self._lines) > self._top + height
        more = f"{'↑' * above}{'↓' * below} more" if above or below else ""
        subtitle = Content(joined([self._caption, more]).plain)
        if (self._frame.border_subtitle or "") != subtitle.markup:
            self._frame.border_subtitle = subtitle

    def scroll_lines(self, lines: int) -> None:
        self._reveal = None
        self._top += lines
        self._place()
        self.refresh()

    def scroll_pages(self, pages: int) -> None:
        self.scroll_lines(pages * max(self.size.height - 1, 1))

    @property
    def overflows(self) -> bool:
        return self._top > 0 or len(self._lines) > self.size.height

    @property
    def at_end(self) -> bool:
        return len(self._lines) <= self._top + self.size.height

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._lay_out(width, viewport.height)
        return min(len(self._lines), viewport.height)

    def line(self, y: int) -> Content:
        if y == 0 or self._width != self.size.width:
            self._place()
        return self._lines[self._top + y] if self._top + y < len(self._lines) else NOTHING

    def on_resize(self) -> None:
        self._place()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(2)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-2)


class ListPane(Inked, Generic[T]):
    """Items of equal height, one of them under the cursor. `draw(item, width)` gives an item's lines."""

    DEFAULT_CSS = "ListPane { height: 1fr; }"

    class Clicked(Message):
        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(
        self, draw: Callable[[T, int], Sequence[Content]], lines: int = 1, *, id: str | None = None, classes: str = ""
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._draw = draw
        self._each = lines
        self._top = 0
        self.items: Sequence[T] = ()
        self.cursor = 0

    def show(self, items: Sequence[T], cursor: int) -> None:
        resized = len(items) != len(self.items) and self.styles.is_auto_height
        self.items = items
        self.cursor = max(0, min(cursor, len(items) - 1))
        self.refresh(layout=resized)

    def move(self, steps: int) -> None:
        self.show(self.items, self.cursor + steps)

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    @property
    def page(self) -> int:
        """How many items are in view."""
        return max(self.size.height // self._each, 1)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.items) * self._each

    def line(self, y: int) -> Content:
        above = min(2, (self.page - 1) // 2)  # so that a heading over the cursor stays in view
        self._top = max(
            0, min(self._top, self.cursor - above, len(self.items) - self.page), self.cursor - self.page + 1
        )
        offset, part = divmod(y, self._each)
        if (index := self._top + offset) >= len(self.items):
            return NOTHING
        width = self.size.width - 3
        text = self._draw(self.items[index], width)[part].truncate(width, ellipsis=True, pad=True)
        if index != self.cursor:
            return Content("  ") + text
        return (ink("  " if part else "▸ ", "key") + text + " ").stylize_before("cursor")

    def on_click(self, event: events.Click) -> None:
        if (spot := event.get_content_offset(self)) and (index := self._top + spot.y // self._each) < len(self.items):
            self.post_message(self.Clicked(index))
