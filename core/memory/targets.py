"""Choosing the files in which a rule is to stand, for each agent, kind and scope."""

import os
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

from ..agents.instructions import Instructions, RuleFolder
from ..agents.registry import AGENTS
from ..config import Config, Places
from ..errors import InputError
from ..ids import digest, slugify
from ..markdown.outline import parse
from ..markdown_files import exists, files_below, find_files, identity, read_text, real_file, resolved
from ..model import Form, Kind, Placement, Target
from .agents import INSTRUCTIONS, folder_for, form_of, hidden_by, imports_of, reads
from .formats import FORMATS, INDEX, expand_braces, globs_in, globs_of

_COMMON = "AGENTS.md"
"""The file that most agents read."""


def choose_targets(
    config: Config,
    *,
    slug: str,
    kind: Kind,
    scope: str,
    project: str,
    agents: Sequence[str],
    file: str = "",
    section: str = "",
    folder: str = "",
    fewest: bool = False,
) -> tuple[Target, ...]:
    """Where a rule goes. With no project, every scope is the user's. Raises `InputError` if there is no such place.

    A plain project rule goes to the files of the subfolder `folder`. With `fewest`, agents share files where they can.
    """
    if scope not in ("user", "project") and not globs_of(scope):
        raise InputError(f"{scope!r} is not a scope. Use `user`, `project` or `path:GLOB`, such as `path:src/**`.")
    if file:
        return (_named_target(config, kind, project, file, section),)
    agents = agents or config.agents
    if unknown := [agent for agent in agents if agent not in INSTRUCTIONS]:
        raise InputError(f"There is no memory file for {unknown[0]!r}. The agents are {', '.join(INSTRUCTIONS)}.")
    root = Path(project, folder if (kind, scope) == ("claude-md", "project") else "") if project else None
    home = None if scope == "user" else root
    readers = [INSTRUCTIONS[agent] for agent in agents]
    own = _own_file(config, slugify(slug, 60), kind, home, readers)
    readers = [each for each in readers if not (own and each.folder_for(config, own.form, home))]  # it finds that file
    shared = [each.project_target(config.places, home) for each in readers] if home and len(readers) > 1 else []
    files = [_agent_file(config, each, root, home is None, globs_of(scope), shared) for each in readers]
    listed = _distinct(config.places, filter(None, files))
    imported = {identity(each) for path in listed for each in imports_of(config.places, path)}
    if fewest and home and not own and not globs_of(scope):
        listed = _fewest(config, agents, home, listed)
    kept = {path: form for path, form in listed.items() if not _repeats(config.places, path, listed, imported)}
    targets = (
        *filter(None, [own]),
        *(Target(file=str(path), form=form, section=section) for path, form in kept.items()),
    )
    if not targets:
        titles = " and ".join(AGENTS[agent].title for agent in agents)
        raise InputError(f"Rules for {titles} load only from a project. Run this inside one, or name a file.")
    return targets


def target_of(placement: Placement) -> Target:
    """The target that keeps a rule where it is."""
    return Target(file=placement.file, form=placement.form, section=placement.section)


def candidate_files(config: Config, project: str) -> list[Target]:
    """The files of items that a rule could go to: those that exist first, the project's before the user's."""
    places = config.places
    files = [*(project_files(places, Path(project)) if project else ()), *user_files(places)]
    offered = [
        file for file in files if exists(file) or all(each.is_worth_creating(file) for each in INSTRUCTIONS.values())
    ]
    listed = _distinct(places, sorted(offered, key=lambda file: not exists(file)))
    return [Target(file=str(path), form=form) for path, form in listed.items()]


def sections_of(file: Path | str) -> list[str]:
    """The headings under which a rule may go."""
    return list(dict.fromkeys(section.title for section in parse(read_text(Path(file))).sections if section.title))


def user_files(places: Places) -> list[Path]:
    """Every file of items that agents load in all projects. The fixed names come whether they exist or not."""
    return [file for each in INSTRUCTIONS.values() for file in each.user_files(places)]


def project_files(places: Places, root: Path) -> list[Path]:
    """The same for one project, with those in its subfolders."""
    files = [file for each in INSTRUCTIONS.values() for file in each.project_files(places, root)]
    nested = {name for each in INSTRUCTIONS.values() for name in each.nested_names}
    has_packages = exists(root / ".git") and root != resolved(places.home)  # the folders there are projects themselves
    return [*dict.fromkeys(files), *(files_below(root, nested) if has_packages else ())]


def _named_target(config: Config, kind: Kind, project: str, file: str, section: str) -> Target:
    if "\0" in file:
        raise InputError("A file's name cannot hold a null character. Name another file.")
    path = Path(project, config.places.expand(file)).absolute()
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{config.places.shorten(path)} is a folder. Name a file in it, such as CLAUDE.md.")
    if not exists(path):
        if kind == "skill" and path.name == "SKILL.md":
            return Target(file=str(path), form="skill")
        if kind == "memory" and path.parent.name == "memory" and path.suffix == ".md" and path.name != INDEX:
            return Target(file=str(path), form="auto-memory")
    ((real, form),) = _distinct(config.places, [path]).items()
    return Target(file=str(real), form=form, section=section)


def _own_file(
    config: Config, name: str, kind: Kind, root: Path | None, readers: Sequence[Instructions]
) -> Target | None:
    """The file that is this rule alone. There is none if nothing would point to it and no reader would find it."""
    form = next(form for form, each in FORMATS.items() if each.kind == kind)
    is_found = FORMATS[form].needs_pointer or any(each.folder_for(config, form, root) for each in readers)
    if not is_found or not (folder := folder_for(config, form, root)):
        return None
    if form == "auto-memory" and name == "memory":
        name = "memory-entry"  # where case is ignored, that would be the index
    return Target(file=str(folder / FORMATS[form].pattern.format(name)), form=form)


def _agent_file(
    config: Config, agent: Instructions, root: Path | None, personal: bool, globs: list[str], shared: Sequence[Path]
) -> Path | None:
    """An agent with no file for all projects gets a personal rule in the project at hand."""
    if personal and (users := agent.user_target(config.places)):
        root = None
    elif root is None:
        return None
    if globs and agent.rule_folder and (folder := agent.folder_for(config, agent.rule_folder.form, root)):
        return _file_for_globs(folder, agent.rule_folder, globs)
    return agent.project_target(config.places, root, shared) if root else users


def _fewest(config: Config, agents: Sequence[str], root: Path, own: dict[Path, Form]) -> dict[Path, Form]:
    """The fewest files that reach all the agents. Of such sets, one that hides nothing and creates the least."""
    options = own | _distinct(config.places, [root / _COMMON])

    def cost(files: Sequence[Path]) -> tuple[bool, int]:
        new = [file for file in files if not exists(file)]
        return any(hidden_by(config, file, ()) for file in new), len(new)

    for size in range(1, len(own) + 1):
        for files in sorted(combinations(options, size), key=cost):
            targets = [Target(file=str(file), form=options[file]) for file in files]
            if (set(files) == set(own) or not cost(files)[0]) and all(reads(config, each, targets) for each in agents):
                return {file: options[file] for file in files}
    return own


def _file_for_globs(folder: Path, rules: RuleFolder, globs: list[str]) -> Path:
    """The file that covers exactly these patterns already, or a new one that is named for them."""
    _, suffix, form = rules
    wanted = set(expand_braces(globs))
    for file in find_files(folder, f"**/*{suffix}"):
        if set(expand_braces(globs_in(read_text(file), form))) == wanted:
            return file
    # The digest keeps `src/*.py` and `src/**/*.py` apart.
    return folder / f"{slugify(' '.join(globs), 32)}-{digest(*sorted(wanted), length=4)}{suffix}"


def _distinct(places: Places, files: Iterable[Path]) -> dict[Path, Form]:
    """The real files behind these names, each once."""
    found: dict[object, tuple[Path, Form]] = {}
    for file in files:
        real = real_file(places, file)
        found.setdefault(identity(real), (real, form_of(places, file if real == resolved(file) else real)))
    return dict(found.values())


def _repeats(places: Places, file: Path, others: Iterable[Path], imported: set[object]) -> bool:
    """Whether this file imports another target, so that its agent would read the rule twice."""
    if identity(file) in imported:
        return False
    return not set(map(identity, others)).isdisjoint(map(identity, imports_of(places, file)))
