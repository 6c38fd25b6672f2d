"""What is folded and what is selected in the memory tree. Both go by keys, so they outlast a change to the files."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from saidonce.core.provenance.tree import Node


@dataclass
class Folding:
    nodes: Sequence[Node] = ()
    folded: set[str] = field(default_factory=set)
    selected: set[str] = field(default_factory=set)

    def visible(self) -> list[Node]:
        return [node for node in self.nodes if self.folded.isdisjoint(node.above)]

    def chosen(self) -> list[Node]:
        return [node for node in self.nodes if node.key in self.selected]

    def is_chosen(self, node: Node) -> bool:
        """Whether it is selected, by itself or with a section that holds it."""
        return not self.selected.isdisjoint((node.key, *node.above))

    def fold(self, node: Node) -> str:
        """Fold this node or, if there is nothing to fold, the one that holds it. Gives the key for the cursor."""
        key = node.above[-1] if node.above and (node.row or node.key in self.folded) else node.key
        self.folded.add(key)
        return key

    def fold_to_sections(self) -> None:
        """Leave only the files and their main sections in view. A heading that spans its whole file stays open."""
        sections = [node for node in self.nodes if node.line and not node.row]
        files = {node.key: node.lines for node in self.nodes if not node.above}
        parents = {node.above[-1] for node in sections}
        titles = {node.key for node in sections if node.key in parents and node.lines > 0.9 * files[node.file]}
        self.folded = {node.key for node in sections} - titles
