"""Panes of text. They lay out only what is in view, so a key costs the same whatever they hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.content import Content, Span
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from saidonce import themes

from .rows import NOTHING, Row, ink, joined

T = TypeVar("T")
INDENT = Content("  ")


def entitle(frame: Widget, title: str) -> None:
    """Put outside text on a border. Setting a title repaints the whole widget, even if it is the same."""
    if (text := ink(title, one_line=True)).markup != (frame.border_title or ""):
        frame.border_title = text


@lru_cache(maxsize=1024)
def _strip(text: str, spans: tuple[Span, ...], width: int, base: Style, theme: str) -> Strip:
    parts = Content(text, list(spans)).render(Style.null(), end="", parse_style=themes.load(theme).ink)
    strip = Strip([Segment(part, (base + style).rich_style) for part, style in parts])
    return strip.adjust_cell_length(width, base.rich_style)


class Inked(Widget):
    """A widget that draws lines in the theme's inks."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self._painted: list[Content] = []
        self._painted_size = Size(0, 0)

    def lines(self, width: int, height: int) -> Sequence[Content]:
        """What is in view."""
        raise NotImplementedError

    def _repaint(self) -> None:
        width, height = self._painted_size = self.size
        self._painted = [*(self.lines(width, height) if width else ()), *[NOTHING] * height][:height]

    def redraw(self) -> None:
        """Paint the lines that have changed. Painting is most of what a key costs."""
        before = self._painted
        self._repaint()
        changed = [
            Region(0, y, self._painted_size.width, 1)
            for y, line in enumerate(self._painted)
            if y >= len(before) or not line.is_same(before[y])
        ]
        if changed:
            self.refresh(*changed)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._painted_size != self.size:
            self._repaint()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self._painted[y] if y < len(self._painted) else NOTHING
        return _strip(line.plain, tuple(line.spans), self._painted_size.width, self.visual_style, self.app.theme)


class Pane(Inked):
    """Rows that wrap and scroll. The border of `frame`, by default its own, says when there is more."""

    DEFAULT_CSS = "Pane { height: 1fr; }"

    def __init__(self, rows: Iterable[Row] = (), *, id: str | None = None, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self.frame: Widget | None = None
        self._caption = ""
        self._top = 0
        self._asked = 0
        self._load(rows, 0)

    def _load(self, rows: Iterable[Row], reveal: int | range | None) -> None:
        self._source: Iterator[Row] = iter(rows)
        self._rows: list[Row] = []
        self._reveal: range | None = range(reveal, reveal + 1) if isinstance(reveal, int) else reveal
        self._restart(0)

    def _restart(self, width: int) -> None:
        self._width = width
        self._lines: list[Content] = []
        self._starts: list[int] = []

    def show(
        self, rows: Iterable[Row], *, title: str | None = None, caption: str = "", reveal: int | range | None = 0
    ) -> None:
        """Replace the rows, with those numbered in `reveal` in the middle."""
        self._caption = caption
        if title is not None:
            entitle(self._frame, title)
        self._load(rows, reveal)
        self._fit()

    def set_caption(self, caption: str) -> None:
        self._caption = caption
        self.redraw()

    def _fit(self) -> None:
        self.redraw()
        if self.styles.is_auto_height and self.is_attached:
            width = self.size.width
            if not width or self._asked != self._needed(width):
                self.refresh(layout=True)

    def update(self, rows: Iterable[Row], *, title: str | None = None, caption: str = "") -> None:
        """Replace the rows, and stay where the reader has scrolled to."""
        self.show(rows, title=title, caption=caption, reveal=self._reveal)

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

    def lines(self, width: int, height: int) -> Sequence[Content]:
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
        return self._lines[self._top : self._top + height]

    def scroll_lines(self, lines: int) -> None:
        self._reveal = None
        self._top += lines
        self.redraw()

    def scroll_pages(self, pages: int) -> None:
        self.scroll_lines(pages * max(self.size.height - 1, 1))

    @property
    def overflows(self) -> bool:
        return self._top > 0 or len(self._lines) > self.size.height

    @property
    def at_end(self) -> bool:
        return len(self._lines) <= self._top + self.size.height

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._asked = self._needed(width)
        return self._asked

    def _needed(self, width: int) -> int:
        self._lay_out(width, self.app.size.height)
        return min(len(self._lines), self.app.size.height)

    def on_resize(self) -> None:
        self.redraw()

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
        self.redraw()
        if resized:
            self.refresh(layout=True)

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

    def lines(self, width: int, height: int) -> Sequence[Content]:
        page = self.page
        above = min(2, (page - 1) // 2)  # so that a heading over the cursor stays in view
        self._top = max(0, min(self._top, self.cursor - above, len(self.items) - page), self.cursor - page + 1)
        return [
            self._marked(text, width, part)
            if index == self.cursor
            else INDENT + text.truncate(width - 3, ellipsis=True)
            for index in range(self._top, min(self._top + page + 1, len(self.items)))
            for part, text in enumerate(self._draw(self.items[index], width - 3)[: self._each])
        ]

    @staticmethod
    def _marked(text: Content, width: int, part: int) -> Content:
        text = text.truncate(width - 3, ellipsis=True, pad=True)
        return ((INDENT if part else ink("▸ ", "key")) + text + " ").stylize_before("cursor")

    def on_click(self, event: events.Click) -> None:
        if (spot := event.get_content_offset(self)) and (index := self._top + spot.y // self._each) < len(self.items):
            self.post_message(self.Clicked(index))
