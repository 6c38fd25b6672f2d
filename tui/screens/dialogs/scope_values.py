"""The values that each field of the scope dialog can take, and what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from saidonce.core.config import Config
from saidonce.core.model import Kind

from ...widgets.quotes import project_name

if TYPE_CHECKING:
    from saidonce.core.review import Draft

KINDS: dict[Kind, str] = {
    "claude-md": "a line in an instruction file",
    "memory": "an auto-memory entry, for a fact of one project",
    "skill": "a procedure that is loaded when needed",
    "note": "a topic file that agents read on demand",
}
TYPED = {"Scope": "a glob such as src/**", "File": "a path", "Section": "a new heading"}


@dataclass
class FieldValues:
    """A value is the present draft with one field changed."""

    config: Config
    first: "Draft"
    """As the dialog opened. What was typed into it stays on offer."""
    draft: "Draft"
    file: str = ""
    """Where the present draft would go."""

    def label(self, field: str, draft: "Draft") -> str:
        if field == "Scope":
            project = project_name(draft.project)
            named = {"user": "user: all projects", "project": f"project: {project}"}
            return named.get(draft.scope, f"{draft.scope} of {project}")
        if field == "Kind":
            return f"{draft.kind}: {KINDS[draft.kind]}"
        if field == "File":
            return self.config.places.shorten(draft.file) if draft.file else "automatic"
        return draft.section or "automatic"

    def all(self, field: str, projects: Sequence[str] = ()) -> list["Draft"]:
        from saidonce.core.memory.targets import candidate_files, sections_of
        from saidonce.core.review.drafts import in_file

        draft, config = self.draft, self.config
        if field == "Scope":
            places = [("project", each) for each in (draft.project, *projects) if each] + [("user", draft.project)]
            places += [(each.scope, each.project) for each in (self.first, draft) if each.scope.startswith("path:")]
            return [replace(draft, scope=scope, project=where, file="") for scope, where in dict.fromkeys(places)]
        if field == "Kind":
            return [replace(draft, kind=kind, file="") for kind in KINDS]
        if field == "File":
            files = [draft.file, *(target.file for target in candidate_files(config, draft.project))]
            files = sorted(set(filter(None, files)), key=lambda file: (not Path(file).exists(), file))
            return [replace(draft, file=""), *(in_file(config, draft, Path(file)) for file in files)]
        sections = ["", *(sections_of(self.file) if self.file else ()), self.first.section, draft.section]
        return [replace(draft, section=section) for section in dict.fromkeys(sections)]

    def after(self, field: str, step: int) -> "Draft":
        """The value that lies this many steps from the present one."""
        values = self.all(field)
        labels, present = [self.label(field, value) for value in values], self.label(field, self.draft)
        return values[(labels.index(present) + step) % len(values)] if present in labels else values[0]

    def typed(self, field: str, text: str) -> "Draft":
        from saidonce.core.review.drafts import in_file

        draft, places = self.draft, self.config.places
        if field == "Scope":
            return replace(draft, scope=f"path:{text.removeprefix('path:')}", file="")
        if field == "File":
            return in_file(self.config, draft, Path(draft.project or places.home) / places.expand(text))
        return replace(draft, section=text)
