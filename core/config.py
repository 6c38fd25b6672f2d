"""Settings, and where things are on this machine. Flags beat the environment, which beats `config.toml`."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from difflib import get_close_matches
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs

from .agents import NAMES
from .errors import ConfigError
from .files import regular_status, replace_file
from .projects import may_be_worktree_of, project_of, same_project

Positive = Annotated[float, msgspec.Meta(gt=0)]
Limit = Annotated[float, msgspec.Meta(ge=0)]
DistillerName = Literal["offline", "anthropic", "command"]


_FOLDER_VARIABLES = ("_HOME", "_DIR", "APPDATA", "CODE_DB")
VARIABLES = {"SAIDONCE_DISTILLER": "distiller", "SAIDONCE_THEME": "theme"}


@dataclass(frozen=True, kw_only=True)
class Places:
    """The folders that saidonce reads and writes. The demo and the tests point them all elsewhere."""

    home: Path
    state: Path
    config_file: Path
    claude: Path
    codex: Path
    gemini: Path
    variables: tuple[tuple[str, str], ...] = ()
    """The environment's variables that name folders, for agents that have no field above."""

    @property
    def inbox(self) -> Path:
        return self.state / "inbox"

    @classmethod
    def from_environment(cls, env: Mapping[str, str] = os.environ) -> "Places":
        home = Path(env["HOME"]) if env.get("HOME") else Path.home()

        def folder(variable: str, default: Path) -> Path:
            return Path(env[variable]).expanduser().absolute() if env.get(variable) else default

        return cls(
            home=home,
            state=folder("SAIDONCE_HOME", platformdirs.user_data_path("saidonce")),
            config_file=folder("SAIDONCE_HOME", platformdirs.user_config_path("saidonce")) / "config.toml",
            claude=folder("CLAUDE_CONFIG_DIR", home / ".claude"),
            codex=folder("CODEX_HOME", home / ".codex"),
            gemini=folder("GEMINI_CLI_HOME", home) / ".gemini",
            variables=tuple((name, env[name]) for name in sorted(env) if name.endswith(_FOLDER_VARIABLES)),
        )

    @classmethod
    def under(cls, home: Path) -> "Places":
        """Everything inside one folder, whatever the environment says."""
        return cls.from_environment({"HOME": str(home), "SAIDONCE_HOME": str(home / "state")})

    def folder(self, variable: str, default: Path) -> Path:
        """The path that an environment variable names, or else the default."""
        value = dict(self.variables).get(variable)
        return self.expand(value).absolute() if value else default

    def shorten(self, path: Path | str) -> str:
        """A path as people write it, with `~` for the home folder."""
        return str("~" / Path(path).relative_to(self.home)) if Path(path).is_relative_to(self.home) else str(path)

    def expand(self, path: str) -> Path:
        """The reverse of `shorten`."""
        return self.home / path[2:] if path == "~" or path.startswith("~/") else Path(path)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """The `[model]` table."""

    reader: str = "claude-haiku-5-5"
    """The cheap model that reads every turn."""
    writer: str = "claude-sonnet-5-6"
    """The stronger model that words rules."""
    base_url: str = ""
    """A compatible server to use in place of Anthropic's."""
    command: str = ""
    """For the `command` distiller: a program with its arguments, or `claude`, `codex`, `gemini` or `opencode`."""
    timeout: Annotated[float, msgspec.Meta(gt=0, le=2_000_000)] = 300
    """Seconds to wait for one reply."""
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=32)] = 4
    """Requests that run at once."""
    max_cost: Limit | None = None
    """A hard stop for one run, in US dollars."""
    max_tokens: Annotated[int, msgspec.Meta(ge=0)] | None = None
    """A hard stop for one run on a route that has no price, in tokens."""
    daily_cost: Limit = 1.0
    """What the watcher may spend in a day, in US dollars."""
    daily_tokens: Annotated[int, msgspec.Meta(ge=0)] = 500_000
    """What the watcher may spend in a day on a route that has no price, in tokens."""


class _Unchosen(tuple[str, ...]):
    """A default that can be told from the same value set by the user."""


@dataclass(frozen=True, kw_only=True)
class Config:
    places: Places
    distiller: DistillerName = "offline"
    """Naming a model distiller is consent to send turns to it."""
    agents: tuple[str, ...] = _Unchosen(("claude-code",))
    """The agents that every new rule is written for. If it is not set, a proposal is for those in its evidence."""
    folders: tuple[str, ...] = ()
    """More folders of logs, such as those synced from another machine."""
    exclude: tuple[str, ...] = ()
    """Projects whose words are neither stored nor sent: paths, folder names or globs."""
    offline_projects: tuple[str, ...] = ()
    """Projects that are read offline and never sent to a model: paths, folder names, globs, or `""` for no project."""
    retention_days: Positive = 90
    """How long a turn that backs no proposal or rule is kept."""
    polling: bool = False
    """Watch by polling, for file systems that send no events."""
    theme: str = "dark"
    """`dark`, `light`, `terminal` or `high-contrast`."""
    keys: dict[str, str] = field(default_factory=dict)
    """Keys by action, such as `accept = "y,enter"`."""
    model: ModelSettings = field(default_factory=ModelSettings)

    def may_send(self, project: str) -> bool:
        """Whether anything of this project may be shown to a model."""
        return not (self.excludes(project) or self.keeps_offline(project))

    def keeps_offline(self, project: str) -> bool:
        """Unlike `exclude`, a path stands for one project alone. The home folder is often a project, and holds all."""
        if not project:
            return "" in self.offline_projects
        return _is_among(project, self.places, tuple(filter(None, self.offline_projects)))

    @property
    def agents_are_chosen(self) -> bool:
        return not isinstance(self.agents, _Unchosen)

    def excludes(self, project: str) -> bool:
        """Whether the user has ruled out this project, a part of it, or a folder that holds it."""
        if not project or not self.exclude:
            return False
        patterns = _patterns(self.places, self.exclude)
        folders = (Path(project), *Path(project).parents)
        # A turn is known only by its repository, so to exclude a worktree or a subfolder is to exclude that.
        return any(_is_part_of(project, each) for each in patterns) or any(
            str(folder) == pattern or fnmatch(str(folder), pattern) or fnmatch(folder.name, pattern)
            for folder in folders
            for pattern in patterns
        )


@lru_cache(maxsize=1024)
def _is_among(project: str, places: Places, entries: tuple[str, ...]) -> bool:
    return any(
        project == pattern
        or _is_part_of(project, pattern)
        or fnmatch(project, pattern)
        or fnmatch(Path(project).name, pattern)
        for pattern in _patterns(places, entries)
    )


@lru_cache(maxsize=4096)
def _is_part_of(project: str, pattern: str) -> bool:
    """Whether the project is a clone or a worktree, deleted or not, of the one that a path or a folder name means."""
    if not Path(pattern).is_absolute():
        return fnmatch(Path(project_of(project)).name, pattern) or may_be_worktree_of(
            project, str(Path(project).parent / pattern)
        )
    return same_project(project_of(pattern), project_of(project)) or may_be_worktree_of(project, pattern)


@lru_cache(maxsize=8)
def _patterns(places: Places, exclude: tuple[str, ...]) -> set[str]:
    """Each as it was written, and behind its symlinks: a project goes by its real path."""
    written = {str(places.expand(re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", pattern))) for pattern in exclude}
    return written | {os.path.realpath(each) for each in written if Path(each).is_absolute() and "\0" not in each}


def load_config(places: Places | None = None, env: Mapping[str, str] = os.environ) -> Config:
    """Read `config.toml`, if there is one, and lay the environment over it."""
    places = places or Places.from_environment(env)
    path = places.config_file
    try:
        settings = tomllib.loads(_read(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}. Mend that line, or move the file away.") from error
    _check_names(settings, Config, path)
    overrides = {name: variable for variable, name in VARIABLES.items() if env.get(variable)}
    settings |= {name: env[variable] for name, variable in overrides.items()}
    try:
        config = msgspec.convert(settings | {"places": places}, Config, dec_hook=lambda _, value: value)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).rstrip("`").partition(" - at `$.")
        where = overrides.get(name) or f"`{name}` in {path}"
        raise ConfigError(f"{where} cannot be used: {problem}. Correct it or remove it.") from error
    if unknown := [agent for agent in config.agents if agent not in NAMES]:
        raise ConfigError(f"`agents` in {path} names `{unknown[0]}`, which is no agent. Use {', '.join(NAMES)}.")
    for name in ("folders", "exclude"):
        if any("\0" in each or (name == "folders" and not each.strip()) for each in getattr(config, name)):
            raise ConfigError(f"`{name}` in {path} has an entry that is no path. Correct it or remove it.")
    return config


def is_set(places: Places, name: str, env: Mapping[str, str] = os.environ) -> bool:
    """Whether the environment or a config that loads gives this setting a value, be it the default one."""
    named = any(env.get(variable) for variable, setting in VARIABLES.items() if setting == name)
    return named or name in tomllib.loads(_read(places.config_file))


def save_setting(places: Places, name: str, value: object) -> None:
    """Set one value, such as `model.command`, and keep the rest of the file as the user wrote it."""
    import tomlkit  # slow to import, and seldom needed

    path = places.config_file.resolve()
    try:
        document = tomlkit.parse(_read(path))
        table, _, key = name.rpartition(".")
        (document.setdefault(table, tomlkit.table()) if table else document)[key] = value
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(path, tomlkit.dumps(document).encode())
    except (OSError, ValueError) as error:
        raise ConfigError(f"Could not save `{name}` in {path}: {error}. Set it there by hand.") from error


def _read(path: Path) -> str:
    try:
        if path.is_char_device():  # a link to /dev/null
            return ""
        regular_status(path)
        content = path.read_bytes()
        return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Mend that, or move it away.") from error


def _check_names(settings: dict[str, Any], shape: Any, path: Path, prefix: str = "") -> None:
    """Refuse a misspelt setting: an `exclude` that is silently ignored would send a private project to a model."""
    known = {each.name: each.type for each in fields(shape) if each.name != "places"}
    for name, value in settings.items():
        if name not in known:
            guess = get_close_matches(name, known, 1)
            cure = f"Did you mean `{guess[0]}`?" if guess else f"The settings there are {', '.join(known)}."
            raise ConfigError(f"{path} has an unknown setting, `{prefix}{name}`. {cure}")
        if is_dataclass(known[name]) and isinstance(value, dict):
            _check_names(value, known[name], path, f"{name}.")
