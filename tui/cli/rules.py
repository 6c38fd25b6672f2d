"""The commands that add, list and change rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from saidonce.core.errors import InputError
from saidonce.core.model import MemoryLine, Rule

from ..text import visible
from .options import AgentFlag, FileFlag, KindFlag, ScopeFlag, SectionFlag, placed, working_checkout, working_project
from .output import Json, opened, print_json, print_plan, say

if TYPE_CHECKING:
    from saidonce.core.review import Amendment, Review

commands = typer.Typer()

RuleId = Annotated[str, typer.Argument(metavar="ID", help="A rule's id, or its start; or FILE:LINE.")]
Wording = Annotated[str | None, typer.Option(help="The new wording.")]


@commands.command()
def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The rule, as one sentence.")],
    scope: ScopeFlag = None,
    kind: KindFlag = None,
    file: FileFlag = None,
    section: SectionFlag = None,
    agents: AgentFlag = None,
    as_json: Json = False,
) -> None:
    """Approve a rule of your own. Nothing is written until `apply`."""
    from saidonce.core.review import Draft

    with opened() as review:
        rule = review.add(placed(review.config, Draft(text=text), scope, kind, file, section, agents))
        files = ", ".join(review.config.places.shorten(target.file) for target in rule.targets)
    if as_json:
        print_json(_rule_document(rule, 0, (place.file for place in rule.placements)))
    elif rule.status == "applied":
        say(f"Rule {rule.id} says that already, in {files}.")
    else:
        say(f"Approved rule {rule.id} for {files}. `saidonce apply` writes it.")
        if rule.project == working_project() != working_checkout() and not file:
            say("That is the main checkout, from which git brings it here. To write in this worktree, pass --file.")


@commands.command("rules")
def list_rules(
    everything: Annotated[bool, typer.Option("--all", help="Hand-written lines too.")] = False,
    as_json: Json = False,
) -> None:
    """List the rules, with their status and relapses."""
    from saidonce.core.memory.locate import lines_left

    with opened() as review:
        relapses = Counter(relapse.line for relapse in review.relapses())
        lines = review.memory([working_checkout()])
        holders: defaultdict[str, list[str]] = defaultdict(list)
        for line in (line for line in lines if line.file):
            holders[line.rule].append(line.file)
        rules = review.rules()
        holders |= {name: [line.file for line in left] for name, left in lines_left(rules, lines).items()}
        rows = [_rule_document(rule, relapses[rule.id], holders[rule.id]) for rule in rules]
        lost = [rule.id for rule in rules if len(holders[rule.id]) < len(rule.placements) and not as_json]
        doubts = {name: review.doubts(name) for name in lost}
        if everything:
            rows += [_line_document(line, relapses[line.id]) for line in lines if not line.rule]
    if as_json:
        print_json(rows)
        return
    shorten = review.config.places.shorten
    for row in rows:
        notes = [row["scope"], *map(shorten, row["files"])]
        absent = "gone from" if row["status"] == "applied" else "to go in"
        notes += [f"{absent} {shorten(file)}" for file in row["targets"] if file not in row["files"]]
        if row["relapses"]:
            notes.append(f"relapses: {row['relapses']}")
        say(f"{row['id']}  {row['status']:<8}  {visible(row['text'], one_line=True)}")
        say(f"{'':{len(row['id']) + 12}}{', '.join(notes)}", colour="cyan")
        for doubt in doubts.get(row["id"], ()):
            question = f"{shorten(doubt.placement.file)} {doubt.reason} {doubt.advice(review.config.places)}"
            say(f"{'':{len(row['id']) + 12}}{question}", colour="yellow")
    if not rows:
        say("No rule yet. Accept a proposal, or write your own with `saidonce add`.")


@commands.command()
def edit(
    rule_id: RuleId,
    text: Wording = None,
    scope: ScopeFlag = None,
    kind: KindFlag = None,
    file: FileFlag = None,
    section: SectionFlag = None,
    agents: AgentFlag = None,
) -> None:
    """Reword a rule, change its scope, or move it."""
    with opened() as review:
        line = _line(review, rule_id)
        draft = replace(review.draft_of(line), text=line.text if text is None else text)
        _commit(review, review.editing(line, placed(review.config, draft, scope, kind, file, section, agents)))


@commands.command()
def merge(rule_id: RuleId, other_id: RuleId, text: Wording = None) -> None:
    """Make one rule of two. The first takes the new wording, and the second retires."""
    with opened() as review:
        lines = [_line(review, each) for each in (rule_id, other_id)]
        draft = review.draft_of(lines[0])
        _commit(review, review.merging(lines, draft if text is None else replace(draft, text=text)))


@commands.command()
def retire(rule_id: RuleId) -> None:
    """Take a rule out of memory. Agents stop recalling it at once, and `apply` removes it from the files."""
    with opened() as review:
        _commit(review, review.retiring(_line(review, rule_id)))


@commands.command()
def restore(
    rule_id: RuleId,
    version: Annotated[int | None, typer.Option(help="The version to return to, as `why` numbers them.")] = None,
) -> None:
    """Bring back a retired or deleted rule, or an earlier wording."""
    with opened() as review:
        _commit(review, review.restoring(_line(review, rule_id), version))


@commands.command()
def locate(
    rule_id: RuleId,
    place: Annotated[str | None, typer.Argument(metavar="[FILE:LINE]", help="The line that is the rule now.")] = None,
    gone: Annotated[bool, typer.Option("--gone", help="No similar line is the rule's.")] = False,
) -> None:
    """Say where a rule's line is, after it was edited by hand or its project was renamed."""
    if bool(place) == gone:
        raise InputError("Give either the line that is the rule now, such as CLAUDE.md:12, or --gone.")
    with opened() as review:
        amendment = review.locating(_line(review, rule_id).rule, _line(review, place) if place else None)
        _commit(review, amendment)


def _line(review: "Review", name: str) -> MemoryLine:
    from saidonce.core.provenance.trace import line_named

    return line_named(review, name, [working_checkout()])


def _commit(review: "Review", amendment: "Amendment") -> None:
    plan = review.preview_amendment(amendment)
    if not review.commit(amendment):
        say("That changes nothing.")
        return
    print_plan(plan, review.config.places)
    if plan.edits:
        say("Approved. `saidonce apply` writes it.")
    else:
        say("Approved, but it cannot be written yet." if plan.blocked else "Done. No file needs to change.")


def _rule_document(rule: Rule, relapses: int, files: Iterable[str]) -> dict[str, Any]:
    plain = {name: getattr(rule, name) for name in ("id", "text", "status", "kind", "scope", "project", "slug")}
    targets = [target.file for target in rule.targets]
    files = list(dict.fromkeys(files))
    if rule.status == "retired" and (files or rule.placements):
        plain["status"] = "retiring"
    return plain | {"files": files, "targets": targets, "relapses": relapses}


def _line_document(line: MemoryLine, relapses: int) -> dict[str, Any]:
    from saidonce.core.review.amendments import rule_of_line

    return _rule_document(rule_of_line(line), relapses, [line.file]) | {"status": "by-hand"}
