"""Where the user types: a text field, and the line for a filter or a search."""

from textual import events
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import TextArea

from ..text import visible
from .pane import Pane
from .rows import note

_EDITS = {
    key: binding.action
    for binding in TextArea.BINDINGS
    if isinstance(binding, Binding)
    for key in binding.key.split(",")
}


class TextField(TextArea):
    """One paragraph that wraps. The app hands it each key in turn, so that Enter never overtakes a letter."""

    def __init__(self, text: str = "", *, placeholder: str = "", multiline: bool = False, classes: str = "") -> None:
        super().__init__(visible(text, one_line=not multiline), highlight_cursor_line=False, classes=classes)
        self._multiline = multiline
        self.placeholder = placeholder
        self.cursor_blink = False
        self.show_vertical_scrollbar = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)
        self.focus()

    @property
    def value(self) -> str:
        return self.text.strip() if self._multiline else " ".join(self.text.split())

    def put(self, text: str) -> None:
        """Insert typed or pasted text, with what would be invisible spelt out."""
        text = visible(text.replace("\r\n", "\n").replace("\r", "\n"))  # terminals paste line ends as returns
        self.replace(
            text if self._multiline else text.replace("\n", " "), *self.selection, maintain_selection_offset=False
        )

    async def press(self, event: events.Key) -> None:
        if event.is_printable and event.character:
            self.put(event.character)
        elif event.key in ("ctrl+j", "shift+enter"):
            self.put("\n")
        elif event.key in _EDITS:
            await self.app.run_action(_EDITS[event.key], self)


def matches(query: str, *texts: str) -> bool:
    """Whether every word of the query occurs in the texts, in any case."""
    searched = "\n".join(texts).casefold()
    return all(word in searched for word in query.casefold().split())


class FilterBar(Widget):
    """Hidden until it is opened, and for as long as it is empty. Set the screen's `field` to what `open` returns."""

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self._placeholder = placeholder
        self._field: TextField | None = None

    @property
    def value(self) -> str:
        return self._field.value if self._field else ""

    async def open(self) -> TextField:
        if self._field is None:
            self._field = TextField(placeholder=self._placeholder)
            await self.mount(Pane([note("/", "key")]), self._field)
        self.add_class("-open")
        self._field.focus()
        return self._field

    def close(self, *, clear: bool = False) -> None:
        if self._field:
            self._field.blur()
            if clear:
                self._field.clear()
        self.set_class(bool(self.value), "-open")
