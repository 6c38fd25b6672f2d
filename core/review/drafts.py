"""A draft is the text that the reviewer is about to approve, and where it would go."""

import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from ..agents import NAMES
from ..agents.registry import AGENTS
from ..config import Config
from ..errors import InputError
from ..model import Choice, Kind, Proposal, Rule
from ..projects import project_of
from .reach import agents_that_needed, package_of

LONGEST_RULE = 4_000
"""Characters. Memory is read at the start of every session, so a paste does not belong in it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    """A rule before it is approved. Change it with `dataclasses.replace`."""

    text: str
    choice: Choice | None = None
    """The wording that `text` is, or was rewritten from; None for the reviewer's own."""
    kind: Kind = "claude-md"
    scope: str = "project"
    project: str = ""
    agents: tuple[str, ...] = ()
    """Empty for those in the config."""
    file: str = ""
    """Empty for the file that kind, scope and agents lead to, or for where the rule stands already."""
    section: str = ""
    """Empty for the heading that fits best, or for where the rule stands already."""
    name: str = ""
    """For a skill, the name of its folder. Empty for one made from the text."""
    folder: str = ""
    """The subfolder whose files a plain project rule goes to; "" for the top."""
    needed_by: tuple[str, ...] = ()
    """`agents` as a proposal offered them. Until the reviewer changes those, its evidence decides the files."""


def draft_of_rule(config: Config, rule: Rule) -> Draft:
    return Draft(
        name=rule.slug if rule.kind == "skill" else "",
        text=rule.text,
        kind=rule.kind,
        scope=rule.scope,
        project=rule.project,
        agents=rule.agents or config.agents,
    )


def draft_of_proposal(config: Config, proposal: Proposal, choice: Choice, subject: Rule | None) -> Draft:
    text = proposal.wordings[choice]
    if subject is None:
        needed_by = agents_that_needed(config, proposal.evidence)
        return Draft(
            text=text,
            choice=choice,
            kind=proposal.kind,
            scope=proposal.scope if proposal.project else "user",
            project=proposal.project or next((each.project for each in reversed(proposal.evidence)), ""),
            agents=needed_by or config.agents,
            needed_by=needed_by,
            folder=package_of(proposal.project, proposal.evidence),
            section=proposal.section,
            name=proposal.name,
        )
    draft = draft_of_rule(config, subject)
    # A note or a memory entry is read only on demand. One that is ignored belongs where it always loads.
    kind = "claude-md" if proposal.relation == "ignored" and draft.kind != "skill" else draft.kind
    section = proposal.section if text == subject.text else ""  # the same words can only be a move
    draft = replace(draft, needed_by=draft.agents)
    return replace(
        draft, text=text, choice=choice, kind=kind, project=draft.project or proposal.project, section=section
    )


def checked(config: Config, draft: Draft) -> Draft:
    """The draft as a rule will hold it, or an `InputError` that says what is wrong."""
    text = draft.text.strip() if draft.kind == "skill" else " ".join(draft.text.split())
    if all(unicodedata.category(character)[0] in "CZ" for character in text):  # controls, invisibles and spaces
        raise InputError("The rule is empty. Write a sentence, or skip the proposal.")
    if len(text) > LONGEST_RULE:
        raise InputError(f"The rule has {len(text):,} characters, and the limit is {LONGEST_RULE:,}. Shorten it.")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text):
        raise InputError("The rule holds bytes that are not text. Type it again in a UTF-8 terminal.")
    if draft.kind not in get_args(Kind):
        raise InputError(f"`{draft.kind}` is no kind. Use one of: {', '.join(get_args(Kind))}.")
    if unknown := [agent for agent in draft.agents if agent not in NAMES]:
        raise InputError(f"`{unknown[0]}` is no agent. Use one of: {', '.join(NAMES)}.")
    glob = draft.scope.removeprefix("path:").strip()
    if draft.scope not in ("user", "project") and not (draft.scope.startswith("path:") and glob and glob.isprintable()):
        raise InputError(f"`{draft.scope}` is no scope. Use `user`, `project` or `path:GLOB`, such as `path:src/**`.")
    if draft.scope != "user" and not draft.project and not draft.file:
        raise InputError("This rule belongs to no project. Give it the scope `user`, or name a file.")
    return replace(
        draft,
        text=text,
        agents=tuple(dict.fromkeys(draft.agents or config.agents)),
        section=" ".join(draft.section.split()),
        file=str(config.places.expand(draft.file).absolute()) if draft.file else "",
    )


def in_file(config: Config, draft: Draft, file: Path) -> Draft:
    """The draft aimed at a file, with the scope that the file's place implies."""
    places = config.places
    path = places.expand(str(file)).absolute()
    if any(path.is_relative_to(agent.home(places)) for agent in AGENTS.values()):
        of_one_project = path.is_relative_to(places.claude / "projects")
        return replace(draft, file=str(path), scope=draft.scope if of_one_project else "user")
    project = project_of(str(path.parent))
    if draft.project and Path(draft.project) != places.home and path.is_relative_to(draft.project):
        project = draft.project
    return replace(draft, file=str(path), project=project, scope="project" if draft.scope == "user" else draft.scope)
