"""A report on the set-up. It stores nothing and sends nothing."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from .config import Config
from .connect.connecting import Status, statuses
from .errors import StoreError
from .ingest import ScanRequest
from .ingest.read_logs import roots_of, survey
from .ingest.recovery import describe_setback
from .ingest.request import Progress, TurnFilter
from .labels import count
from .llm import Offer, available_routes
from .sources import Root, is_log, read_logs
from .store import Store
from .store.sessions import Funnel, count_funnel


@dataclass(frozen=True, slots=True, kw_only=True)
class Found:
    """What one place holds now, whether or not it has been scanned."""

    agent: str
    path: str
    exists: bool
    logs: int = 0
    turns: int = 0
    recent: int = 0
    """The turns that a scan with no flags would take in."""
    latest: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Checkup:
    places: tuple[Found, ...]
    skipped: tuple[str, ...]
    """Sentences that say what is not read, and why."""
    state: str
    state_bytes: int
    stored: Funnel | None
    """None if the store cannot be read."""
    config_file: str
    config_exists: bool
    distiller: str
    routes: tuple[Offer, ...]
    route: Offer | None = None
    """The one of them that the config names."""
    setback: str = ""
    """A sentence on a journal that is, or once was, older than the others."""
    connections: tuple[Status, ...] = ()
    faults: tuple[str, ...]
    """What stands in the way of working."""


def examine(config: Config, progress: Progress) -> Checkup:
    """Read every log afresh, so that the report is true before the first scan too."""
    skipped: list[str] = []
    projects: set[str] = set()
    places = tuple(_look(root, config, skipped, projects, progress) for root in roots_of(config, ScanRequest()))
    routes = tuple(available_routes(config))
    command = config.model.command.strip() if config.distiller == "command" else ""
    stored, faults = _open_store(config.places.state)
    if config.distiller != "offline" and all(offer.distiller != config.distiller for offer in routes):
        cure = "Set ANTHROPIC_API_KEY" if config.distiller == "anthropic" else "Name a program in `model.command`"
        faults.append(f"The distiller is `{config.distiller}`, but that route was not found. {cure}.")
    faults += (
        f"`exclude` names {pattern}, which fits no project in the logs. Give a repository's root, or its folder's name."
        for pattern in config.exclude
        if not any(map(replace(config, exclude=(pattern,)).excludes, projects))
    )
    last_used = {found.agent: found.latest for found in sorted(places, key=lambda found: found.latest)}
    faults += (
        f"`offline_projects` names {pattern}, which fits no project in the logs, and so keeps nothing from a model."
        for pattern in config.offline_projects
        if not any(map(replace(config, offline_projects=(pattern,)).keeps_offline, projects))
    )
    connections = tuple(statuses(config.places, last_used))
    faults += (fault for each in connections for fault in each.faults)
    return Checkup(
        places=places,
        skipped=tuple(skipped),
        state=str(config.places.state),
        state_bytes=sum(file.stat().st_size for file in config.places.state.rglob("*.jsonl") if file.is_file()),
        stored=stored,
        config_file=str(config.places.config_file),
        config_exists=os.access(config.places.config_file, os.F_OK),
        distiller=config.distiller,
        routes=routes,
        route=next((each for each in routes if (each.distiller, each.command) == (config.distiller, command)), None),
        setback=describe_setback(Store(config.places.state)) if stored and config.places.state.is_dir() else "",
        connections=connections,
        faults=tuple(faults),
    )


def _look(root: Root, config: Config, skipped: list[str], projects: set[str], progress: Progress) -> Found:
    """What a place holds. What it says of `skipped` and `projects` is added to those."""
    (place,), files = survey([root])
    found = Found(agent=root.agent, path=place.path, exists=place.exists)
    name = config.places.shorten(root.path)
    if not found.exists:
        if not root.agent:
            skipped.append(f"{name} is named in `folders`, but does not exist.")
        return found
    turn_filter = TurnFilter(ScanRequest(), config)
    times: dict[str, str] = {}
    recent: set[str] = set()
    old: set[str] = set()
    excluded: Counter[str] = Counter()
    for reading in read_logs(files, None, lambda done, total: progress(f"reading {name}", done, total), thorough=True):
        skipped += map(str, reading.problems)
        for turn in reading.turns:
            times[turn.id] = turn.time
            projects.add(turn.project)
            if turn_filter.excludes(turn.project):
                excluded[turn.project] += 1
            else:
                (recent if turn_filter.admits(turn) else old).add(turn.id)
    skipped += (
        f"{name}: {count(turns, 'turn')} of {config.places.shorten(project)}, which is excluded in the config."
        for project, turns in excluded.items()
    )
    if old:
        skipped.append(f"{name}: {count(len(old), 'turn')} from over 30 days ago, unless you pass `--since all`.")
    if root.agent == "critiques" and os.access(root.path, os.R_OK | os.X_OK) and root.path.is_dir():
        skipped += (
            f"{file}: only .jsonl, .json, .csv and .tsv files are read. Save it as one of those."
            for file in sorted(root.path.iterdir())
            if file.is_file() and not file.name.startswith(".") and not is_log(file)
        )
    latest = max(times.values(), default="")
    return replace(found, logs=len(files), turns=len(times), recent=len(recent), latest=latest)


def _open_store(folder: Path) -> tuple[Funnel | None, list[str]]:
    nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return None, [f"{nearest} is not a folder that you can write. Mend that, or set SAIDONCE_HOME to another."]
    store = Store(folder)
    try:
        return count_funnel(store), store.take_warnings()
    except StoreError as error:
        return None, [str(error)]
