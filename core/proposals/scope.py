"""What the evidence says for certain about where a proposal's rule belongs, whatever its distiller chose."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePath

from ..model import Proposal
from ..projects import likely_project, repository_of, says_everywhere, says_only_here


def within_its_evidence(proposal: Proposal) -> Proposal:
    """The proposal, kept from reaching further than what was said."""
    if proposal.origin not in ("human", "evaluator") or not proposal.evidence:
        return proposal
    if proposal.action == "replace" and proposal.relation != "ignored" and _replaces_in_other_package(proposal):
        return replace(proposal, action="add", section="")
    if proposal.action == "add" and proposal.scope == "user" and (project := _only_for(proposal)):
        return replace(proposal, scope="project", project=project)
    if proposal.action == "add" and proposal.project and not os.path.lexists(proposal.project.replace("\0", "")):
        return replace(proposal, project=likely_project(proposal.project))
    return proposal


def _replaces_in_other_package(proposal: Proposal) -> bool:
    """Whether its line is in the file of a subfolder in which none of the sessions ran."""
    folders = [PurePath(each.folder) for each in proposal.evidence]
    return any(
        line.folder and not any(each.is_relative_to(line.folder) for each in folders) for line in proposal.subjects
    ) and all(proposal.wordings[proposal.suggested] != line.text for line in proposal.subjects)


def _only_for(proposal: Proposal) -> str:
    """The commonest project, if a quote says "in this repo", or if the several projects are one repository."""
    projects = Counter(each.project for each in proposal.evidence if each.project)
    if not projects or any(says_everywhere(each.quote) for each in proposal.evidence):
        return ""
    top = Path(min(projects, key=len))  # without git, a project's subfolders have counted as projects of their own
    if len(projects) > 1 and all(_lies_in_plain_project(Path(each), top) for each in projects):
        return str(top)
    is_local = any(each.local or says_only_here(each.quote) for each in proposal.evidence)
    is_one = len(projects) > 1 and len({repository_of(likely_project(each)) for each in projects}) == 1
    return likely_project(projects.most_common(1)[0][0]) if is_local or is_one else ""


def _lies_in_plain_project(folder: Path, top: Path) -> bool:
    return folder.is_relative_to(top) and not Path.home().is_relative_to(top) and not os.path.lexists(folder / ".git")
