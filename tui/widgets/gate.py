"""The wordings of a proposal, and below them the field for one's own."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget

from .field import TextField
from .pane import Pane
from .rows import Row


class Gate(Widget):
    def __init__(self) -> None:
        super().__init__(classes="framed")
        self.pane = Pane()
        self.pane.frame = self

    def compose(self) -> ComposeResult:
        yield self.pane

    async def open(self, margin: Content, text: str, *, multiline: bool) -> TextField:
        field = TextField(text, placeholder="One sentence, as it should stand in the file", multiline=multiline)
        label = Pane([Row(margin)])
        label.styles.width = margin.cell_length
        await self.mount(Horizontal(label, field))
        return field

    async def close(self) -> None:
        await self.remove_children(Horizontal)
