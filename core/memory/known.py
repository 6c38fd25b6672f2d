"""The projects that the store knows of, and all that their memory files and the user's say."""

from collections.abc import Iterable

from ..config import Config
from ..model import MemoryLine
from ..store import Store
from ..store.sessions import sessions
from .inventory import read_memory


def known_projects(config: Config, store: Store) -> list[str]:
    """Every project that a session, a proposal or a rule names, unless it is excluded."""
    named = {each.project for each in sessions(store)}
    named |= {each.project for each in store.proposals.all()} | {each.project for each in store.rules.all()}
    return sorted(project for project in named if project and not config.excludes(project))


def known_memory(config: Config, store: Store, also: Iterable[str] = ()) -> list[MemoryLine]:
    """All that memory says, for the user and in every known project, and `also` in these projects."""
    return read_memory(config, sorted({*known_projects(config, store), *also}), store.rules.all())
