"""Making an accepted rule reach those who needed it: each agent, project and package in which it was said."""

from collections.abc import Sequence
from pathlib import Path, PurePath

from ..config import Config
from ..markdown_files import exists
from ..memory.agents import INSTRUCTIONS, reads
from ..model import Critique, Proposal, Rule
from ..projects import likely_project, repository_of


def agents_that_needed(config: Config, evidence: Sequence[Critique]) -> tuple[str, ...]:
    """The agents that were told and can be written for. None if the user has chosen the agents in the config."""
    told = {each.agent for each in evidence}
    if not any(each.project for each in evidence):
        told -= without_user_file(config)
    return () if config.agents_are_chosen else tuple(name for name in INSTRUCTIONS if name in told)


def without_user_file(config: Config) -> set[str]:
    """The agents that load rules only from a project."""
    return {name for name, each in INSTRUCTIONS.items() if not each.user_target(config.places)}


def agents_not_reached(config: Config, rule: Rule, evidence: Sequence[Critique]) -> tuple[str, ...]:
    """Those of the agents that were told that load none of the rule's files."""
    return tuple(agent for agent in agents_that_needed(config, evidence) if not reads(config, agent, rule.targets))


def package_of(project: str, evidence: Sequence[Critique]) -> str:
    """The deepest subfolder that has a memory file of its own, and in which all of the sessions ran; else ""."""
    folders = [PurePath(each.folder) for each in evidence]
    names = {name for each in INSTRUCTIONS.values() for name in each.nested_names}
    for folder in (folders[0], *folders[0].parents)[:-1] if folders else ():
        if all(each.is_relative_to(folder) for each in folders) and any(
            exists(Path(project, folder, n)) for n in names
        ):
            return folder.as_posix()
    return ""


def other_projects(config: Config, proposal: Proposal, project: str) -> dict[str, list[Critique]]:
    """The evidence from each further repository that is on this machine, and does not lie within this project."""
    names = {repository_of(project): project}
    found: dict[str, list[Critique]] = {}
    for each in proposal.evidence:
        other = each.project and likely_project(each.project)
        if other and not Path(other).is_relative_to(project) and exists(Path(other)) and not config.excludes(other):
            found.setdefault(names.setdefault(repository_of(other), other), []).append(each)
    return {name: evidence for name, evidence in found.items() if name != project}
