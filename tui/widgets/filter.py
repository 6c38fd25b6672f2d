"""The line in which a filter or a search is typed."""

from textual.widget import Widget

from .field import TextField
from .pane import Pane
from .rows import note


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
