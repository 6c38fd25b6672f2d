"""Which memory files an agent loads, and where a rule for it goes. Each agent's module has a subclass."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..config import Config, Places
from ..markdown_files import exists, find_files, imported_files, read_text, resolved
from ..model import Form, Rule, Target
from ..projects import checkout_of


class RuleFolder(NamedTuple):
    """A folder in a project whose files can be confined to some paths by their front matter."""

    path: str
    suffix: str
    form: Form


class Cap(NamedTuple):
    """A limit on the size of a file."""

    lines: int | None = None
    size: int | None = None
    """In bytes."""
    effect: str = ""
    """A sentence on what the agent does with a larger file. Empty if the limit is only advice."""


class PlannedFile(NamedTuple):
    """A file as it will be after a write, with the rules that are going into it."""

    path: Path
    text: str
    size: int
    form: Form
    globs: Sequence[str]
    """The patterns to which its front matter confines it."""
    rules: Sequence[Rule]


class Instructions:
    """The defaults are those of an agent that reads AGENTS.md and nothing else."""

    folder = ""
    """The name of its own folder in a project, which may be made as needed."""
    names: tuple[str, ...] = ("AGENTS.md",)
    """The files that it looks for at the top of a project."""
    nested_names: tuple[str, ...] = ()
    """Those that it also finds in subfolders."""
    importing_names: tuple[str, ...] = ()
    """The files of its own, whose `@path` lines it follows."""
    rule_folder: RuleFolder | None = None
    one_per_folder = False
    """It loads only the first of a folder's files, and of the user's, that exists."""
    above_repository = False
    """It also looks in the folders above a repository."""

    def user_files(self, places: Places) -> list[Path]:
        """The files that it loads in every project. Fixed names are given whether they exist or not."""
        return []

    def project_files(self, places: Places, root: Path) -> list[Path]:
        """The same for one project."""
        rules = find_files(root / self.rule_folder.path, f"**/*{self.rule_folder.suffix}") if self.rule_folder else []
        return [*(root / name for name in self.names), *rules]

    def user_target(self, places: Places) -> Path | None:
        """The file for a rule that holds in every project. None if it has no such file."""
        files = self.user_files(places)
        return next(filter(exists, files if self.one_per_folder else ()), files[0] if files else None)

    def project_target(self, places: Places, root: Path, shared: Collection[Path] = ()) -> Path:
        """The file for a rule of this project. `shared` are those that the rule's other agents have chosen."""
        files = [root / name for name in self.names] if self.one_per_folder else []
        return next((file for file in files if exists(file) or file in shared), root / self.names[0])

    def files_in(self, places: Places, folder: Path) -> list[Path]:
        """The files that it looks for in one folder, the preferred first."""
        return self.project_files(places, folder)

    def found(self, places: Places, folder: Path | None, coming: Collection[Path] = ()) -> list[Path]:
        """The files that it finds when it starts in a folder, or for None in any. Those `coming` count as present."""
        folders = [folder, *folder.parents] if folder else []
        if folder and not self.above_repository:
            top = Path(checkout_of(folder))
            folders = [each for each in folders if each.is_relative_to(top)] if top in folders else [folder]
        found: list[Path] = []
        for files in (self.user_files(places), *(self.files_in(places, each) for each in reversed(folders))):
            present = [file for file in files if exists(file) or (coming and resolved(file) in coming)]
            found += present[:1] if self.one_per_folder else present
        return list(dict.fromkeys(found))

    def loaded(self, places: Places, folder: Path | None, coming: Collection[Path] = ()) -> list[Path]:
        """The real files behind those, with all that they import."""
        found = self.found(places, folder, coming)
        return list(
            dict.fromkeys(each for file in found for each in (resolved(file), *self.imports(places, file, folder)))
        )

    def imports(self, places: Places, file: Path, folder: Path | None) -> list[Path]:
        """What comes with one of the files that it finds, in a session that started in this folder."""
        return imported_files(places, file) if self.importing_names else []

    def inherited(self, places: Places, root: Path) -> list[Path]:
        """The files that it finds in the folders above a project."""
        found = self.found(places, root) if self.above_repository else []
        return [file for file in found if not file.is_relative_to(root) and file not in self.user_files(places)]

    def folder_for(self, config: Config, form: Form, root: Path | None) -> Path | None:
        """Where it finds files of this form by itself, in a project or, for None, in all."""
        return root / self.rule_folder.path if root and self.rule_folder and self.rule_folder.form == form else None

    def form_of(self, places: Places, file: Path) -> Form | None:
        """The form of one of its rule files. None for any other file."""
        return self.rule_folder.form if self.rule_folder and file.name.endswith(self.rule_folder.suffix) else None

    def is_written_for(self, places: Places, file: Path) -> bool:
        """Whether this is a file in which the agent's rules are kept, and not merely one that it also reads."""
        return False

    def is_worth_creating(self, file: Path) -> bool:
        """Whether to offer the reviewer this file although it does not exist."""
        return True

    def hidden_by(self, places: Places, file: Path, coming: Collection[Path] = ()) -> list[Path]:
        """The files, present or `coming`, that it would stop loading if this one were created."""
        if not self.one_per_folder:
            return []
        after = self.found(places, file.parent, {file, *coming})
        return [each for each in self.found(places, file.parent) if each not in after and file in map(resolved, after)]

    def harmless_target(self, file: Path, hidden: Sequence[Path]) -> Target | None:
        """A place to use instead of a new file that would hide these. None if the new file can import them."""
        return None

    def caps(self, file: Path) -> Sequence[Cap]:
        return ()

    def size_warnings(self, places: Places, path: Path, size: int) -> Iterator[str]:
        """What it does past a limit that `caps` cannot give, as it depends on settings or on other files."""
        yield from ()

    def warnings(self, config: Config, planned: PlannedFile) -> Iterator[str]:
        """Reasons why it may not load the rules that are going into a file. It is asked about every file."""
        yield from ()


def read_settings(*files: Path) -> dict[str, Any]:
    """JSON settings, which may have comments, the later file winning. A broken file counts as empty."""
    merged: dict[str, Any] = {}
    for text in filter(None, map(read_text, files)):
        import chompjs  # most folders have no settings

        with suppress(ValueError, RecursionError):
            found: object = chompjs.parse_js_object(text)
            if isinstance(found, dict):
                merged |= found
    return merged
