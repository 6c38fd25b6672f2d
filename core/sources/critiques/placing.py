"""From the project that a row names to a repository on this machine."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path, PureWindowsPath

from ...config import Config
from ...model import Turn
from ...projects import project_of
from ..rows import quoted
from .reader import CritiqueFile


def place_in_projects(turns: Sequence[Turn], known: Iterable[str], config: Config) -> CritiqueFile:
    """Give each critique the root of its project, and leave out those of excluded projects.

    A row may name a folder, or just the name of one of the `known` projects. A name that fits none, or several,
    becomes no project: taken as a path, it would send a rule to wherever saidonce happened to be started.
    """
    roots = sorted(set(known))
    files = {turn.project: turn.file for turn in turns if turn.origin == "evaluator" and turn.project}
    places: dict[str, str | None] = {}
    problems = []
    for written, file in files.items():
        matches = _matches(written, roots, config)
        if any(map(config.excludes, matches)) or (not matches and _named_in_exclude(written, config)):
            places[written] = None
        elif len(matches) == 1:
            places[written] = matches[0]
        else:
            places[written] = ""
            problems.append(
                f"{file} names the project {quoted(written)}, which fits {'several' if matches else 'none'} of the "
                "projects here, so its critiques belong to no project. Write the folder's full path."
            )
    placed = [
        turn if project == turn.project else replace(turn, project=project)
        for turn in turns
        if (project := places.get(turn.project, turn.project)) is not None
    ]
    return CritiqueFile(tuple(placed), tuple(problems))


def _matches(written: str, roots: list[str], config: Config) -> list[str]:
    folder = config.places.expand(written)
    if folder.is_absolute() and len(written) < 1024 and "\0" not in written:
        return [project_of(str(folder))]
    return [root for root in roots if Path(root).name.casefold() == _last_part(written)]


def _named_in_exclude(written: str, config: Config) -> bool:
    """An excluded project is never among the known ones, so its bare name has to be caught here."""
    names = [_last_part(pattern) for pattern in config.exclude]
    return any(fnmatch(_last_part(written), name) for name in names if name.strip("*"))


def _last_part(path: str) -> str:
    return PureWindowsPath(path).name.casefold()  # which splits at either kind of slash
