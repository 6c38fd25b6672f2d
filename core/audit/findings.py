"""What an audit looks at, and what it finds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..ids import digest
from ..markdown.escaping import comparable
from ..markdown.outline import Item, parse
from ..markdown_files import read_text
from ..model import Action, Choice, MemoryLine, Proposal, Wordings

Problem = Literal["contradiction", "duplicate", "vanished-path", "stale", "over-budget"]

_BELIEF: dict[Problem, float] = {
    "contradiction": 0.6, "duplicate": 0.45, "vanished-path": 0.45, "over-budget": 0.3, "stale": 0.25,
}  # fmt: skip
"""Low, so that upkeep queues behind what the user has had to say again and again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    problem: Problem
    message: str
    file: str
    """Empty for a rule that is not written yet."""
    line: int
    remedy: Proposal | None
    """None where no line can be singled out."""


@dataclass(frozen=True, slots=True)
class Statement:
    """A line of memory with its place in its file's structure."""

    line: MemoryLine
    item: Item | None

    @property
    def stands_alone(self) -> bool:
        """Whether it makes sense without the lines around it, and they without it."""
        item = self.item
        if item is None:
            return True
        is_step = item.prefix.strip()[:1].isdigit() or item.text.startswith(("Then ", "Next, ", "Finally, "))
        return not (item.prefix[:1].isspace() or is_step or item.children_end > item.end + 1 or item.text.endswith(":"))


def statements(lines: Sequence[MemoryLine]) -> list[Statement]:
    """The lines that are ours to mend: not those in another tool's marked block, which it would write again."""
    items = {
        (file, item.start + 1): item
        for file in {line.file for line in lines if line.file}
        for item in parse(read_text(Path(file))).items
    }
    found = (Statement(line, items.get((line.file, line.line))) for line in lines)
    return [each for each in found if not (each.item and each.item.foreign)]


def finding(
    problem: Problem,
    message: str,
    action: Action,
    subjects: Sequence[MemoryLine],
    wordings: Iterable[str] = (),
    suggested: Choice = "a",
) -> Finding:
    """A finding about these lines. Its remedy keeps its id until one of them is reworded."""
    first = subjects[0]
    named = sorted(f"{line.id} {comparable(line.text)}" for line in subjects)
    remedy = Proposal(
        id=digest("audit", problem, *named, length=8),
        wordings=Wordings(*(wordings or [f"Retire: {' / '.join(line.text for line in subjects)}"] * 3)),
        action=action,
        origin="audit",
        distiller="audit",
        suggested=suggested,
        why=message,
        scope=first.scope,
        project=first.project,
        relation="conflicts" if problem == "contradiction" else "new",
        subjects=tuple(subjects),
        belief=_BELIEF[problem],
    )
    return Finding(problem=problem, message=message, file=first.file, line=first.line, remedy=remedy)
