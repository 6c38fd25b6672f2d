"""What a decision would do to rules: add, reword, move, merge, retire or restore. Nothing is stored here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .. import clock
from ..check_language import can_block
from ..checks.definition import with_check
from ..config import Config
from ..errors import InputError, NotFoundError
from ..ids import digest, slugify
from ..markdown.escaping import comparable
from ..markdown.outline import parse
from ..markdown.sentences import sentence_spans
from ..markdown_files import read_text, resolved
from ..memory.agents import readers_of
from ..memory.formats import FORMATS, WHOLE_FILE
from ..memory.inventory import read_memory
from ..memory.locate import placement_of, relocated
from ..memory.plan import is_settled, plan_rules
from ..memory.positions import seat_of
from ..memory.targets import choose_targets, target_of
from ..memory.write import WRITES
from ..model import Choice, MemoryLine, Placement, Proposal, Rule, RuleChange, Target, Verb, Version
from ..projects import project_of, same_project
from ..proposals.actions import ACTIONS
from ..proposals.history import history_of
from ..store import Store
from ..text.redact import redact
from .drafts import Draft, checked, draft_of_proposal, draft_of_rule
from .own_sentence import replaced_span
from .reach import agents_not_reached, agents_that_needed, other_projects, package_of, without_user_file


@dataclass(frozen=True, slots=True)
class Amendment:
    """A change to rules that can be previewed, and then committed."""

    verb: Verb
    changes: tuple[RuleChange, ...]


def adopt(store: Store, line: MemoryLine) -> Rule:
    """The rule behind a line. A hand-written line gets a new one, with the line's id and so its relapses."""
    stored = store.rules.get(line.rule or line.id)
    if stored and (line.rule or stored.status != "retired"):
        return relocated(stored, line)
    placements = (placement_of(line),) if line.file else ()
    return replace(rule_of_line(line), id=_unused_id(store, line.id), placements=placements)


def rule_of_line(line: MemoryLine) -> Rule:
    """A hand-written line as a rule that stands where it is."""
    placement = Placement(file=line.file, text=line.text, form=line.form, section=line.section)
    return Rule(
        id=line.id,
        text=line.text,
        slug=slugify(redact(line.text)),
        kind=FORMATS[line.form].kind,
        scope=line.scope,
        project=line.project and project_of(line.project),
        targets=(target_of(placement),) if line.file else (),
        placements=(placement,) if line.file else (),
        status="applied",
        versions=(Version(text=line.text, time=""),),
        created=clock.now(),
    )


def added(config: Config, store: Store, draft: Draft, proposal: Proposal | None = None) -> Rule:
    """A new rule; or the one that says the same in the same scope already, with any further targets."""
    draft = checked(config, draft)
    project = "" if draft.scope == "user" else draft.project
    twins = [rule for rule in store.rules.where(scope=draft.scope, project=project) if rule.status != "retired"]
    twin = next((rule for rule in twins if rule.text.casefold() == draft.text.casefold()), None)
    blank = Rule(id=_unused_id(store, digest(draft.text, draft.scope, project, length=8)), text="", created=clock.now())
    rule = revised(config, replace(blank, origin=proposal.origin) if proposal else blank, draft)
    if twin:
        files = {target.file for target in twin.targets}
        targets = (*twin.targets, *(target for target in rule.targets if target.file not in files))
        rule = with_status(replace(twin, targets=targets, agents=tuple(dict.fromkeys(twin.agents + rule.agents))))
        rule = wanted_again(config, rule)
    return with_proposal(rule, proposal) if proposal else rule


def revised(config: Config, rule: Rule, draft: Draft) -> Rule:
    """The rule with the draft's text, aimed at the draft's place."""
    draft = checked(config, draft)
    project = "" if draft.scope == "user" else draft.project
    has_own_file = draft.kind == rule.kind and any(each.form in WHOLE_FILE for each in rule.placements)
    name = draft.name if draft.kind == "skill" else ""
    slug = rule.slug if has_own_file else slugify(redact(name or draft.text))  # a file keeps its name
    old = draft_of_rule(config, rule)
    stays = (draft.kind, draft.scope, project, draft.agents) == (old.kind, old.scope, old.project, old.agents)
    if stays and rule.targets and not draft.file:
        targets = tuple(replace(target, section=draft.section or target.section) for target in rule.targets)
    else:
        targets = choose_targets(
            config,
            slug=slug,
            kind=draft.kind,
            scope=draft.scope,
            project=draft.project,
            agents=draft.agents,
            file=draft.file,
            section=draft.section,
            folder=draft.folder,
            fewest=draft.agents == draft.needed_by and not config.agents_are_chosen,
        )
    versions = rule.versions
    if draft.text != rule.text:
        versions += (Version(text=draft.text, time=clock.now()),)
    changed = replace(rule, text=draft.text, slug=slug, kind=draft.kind, scope=draft.scope, project=project)
    return with_status(replace(changed, agents=draft.agents, targets=targets, versions=versions))


def wanted_again(config: Config, rule: Rule) -> Rule:
    """The rule as waiting to be written, if a line of it was deleted by hand."""
    waiting = replace(rule, status="approved")
    plan = plan_rules(config, [waiting])
    return waiting if plan.edits or plan.doubts else rule


def retired(rule: Rule) -> Rule:
    return replace(rule, status="retired", targets=())


def merged(config: Config, rules: Sequence[Rule], draft: Draft) -> list[Rule]:
    """The first rule takes the new text and everyone's provenance. The others retire."""
    first, *others = {rule.id: rule for rule in rules}.values()
    if not others:
        raise InputError("A merge needs two different rules.")
    proposals = tuple(dict.fromkeys(proposal for rule in rules for proposal in rule.proposals))
    check = next((rule.check for rule in rules if rule.check), None)
    rule = revised(config, replace(first, proposals=proposals, check=check), draft)
    if not draft.file and rule.agents == draft_of_rule(config, first).agents:  # or the reviewer has chosen
        for other in others:
            rule = _also_for_readers_of(config, rule, other)
    return [rule, *map(retired, others)]


def _also_for_readers_of(config: Config, rule: Rule, other: Rule) -> Rule:
    """The rule with targets for the agents that only the other reached, so that a merge takes nothing from them."""
    reached = {agent for target in rule.targets for agent in readers_of(config.places, Path(target.file))}
    readers = {each: readers_of(config.places, Path(each.file)) for each in other.targets}
    unserved = {each: agents - reached for each, agents in readers.items() if agents - reached}
    agents = tuple(sorted({agent for agents in unserved.values() for agent in agents}))
    if not agents:
        return rule
    if (other.scope, other.project) == (rule.scope, rule.project):
        more = tuple(each for each in unserved if each.form not in WHOLE_FILE)
    else:
        project = rule.project or other.project
        more = choose_targets(
            config, slug=rule.slug, kind="claude-md", scope=rule.scope, project=project, agents=agents
        )
    return _with_targets(rule, more, agents)


def with_proposal(rule: Rule, proposal: Proposal) -> Rule:
    """The rule with a proposal added to its provenance."""
    proposals = tuple(dict.fromkeys((*rule.proposals, proposal.id)))
    if not ACTIONS[proposal.action].changes_subjects:  # the why of any other action explains the action, not the rule
        rule = replace(rule, why=rule.why or proposal.why, how=rule.how or proposal.how)
    suggestion = proposal.check if rule.status != "retired" else None
    return with_check(replace(rule, proposals=proposals), rule.check or suggestion)


def _checked_as_proposed(rule: Rule, proposal: Proposal, draft: Draft) -> Rule:
    """The rule with the suggested check or, for a proposal to enforce it, with the chosen action."""
    check = proposal.check if ACTIONS[proposal.action].takes_check else rule.check
    if draft.choice is None or draft.text != proposal.wordings[draft.choice]:
        raise InputError("This proposal changes a check, not a text. Choose one of its wordings, or skip it.")
    if check is None or rule.status == "retired":
        raise InputError("Its check or its rule is gone, so there is nothing to accept. Skip it.")
    if not ACTIONS[proposal.action].takes_check:
        check = replace(check, action="block" if draft.text != proposal.wordings.a and can_block(check) else "remind")
    elif rule.check not in (None, check):
        raise InputError("Its rule has been given another check since. Skip this, or take that check off first.")
    return with_check(rule, check)


def draft_for(config: Config, store: Store, proposal: Proposal, choice: Choice | None = None) -> Draft:
    """What accepting a proposal as it is offered would approve."""
    changes = proposal.subjects and ACTIONS[proposal.action].changes_subjects
    subject = adopt(store, proposal.subjects[0]) if changes else None
    return draft_of_proposal(config, proposal, choice or proposal.suggested, subject)


def accepted(config: Config, store: Store, proposal: Proposal, draft: Draft) -> list[Rule]:
    """The rules as they stand once a proposal is accepted."""
    subjects = [adopt(store, line) for line in proposal.subjects]
    action = ACTIONS[proposal.action]
    if action.restores_file:
        return []
    if action.only_checks:
        return [_checked_as_proposed(subjects[0], proposal, draft)]
    if proposal.relation == "conflicts":  # the old check guards the opposite of the new text
        subjects = [replace(rule, check=None) for rule in subjects]
    if not action.changes_subjects or not subjects:
        rule = _where_no_user_file_is(config, added(config, store, draft, proposal), proposal, draft)
        return [rule, *(_in_other_projects(config, store, proposal, draft) if proposal.scope != "user" else ())]
    if action.retires and draft.choice and draft.text == proposal.wordings[draft.choice]:
        rules = [retired(rule) for rule in subjects]
    elif len({rule.id for rule in subjects}) > 1:
        rules = merged(config, subjects, draft)
    else:
        copies = _in_other_projects(config, store, proposal, draft) if draft.scope == subjects[0].scope else []
        if copies and not any(proposal.subjects[0].applies_to(each.project) for each in proposal.evidence):
            return copies  # nobody who had the line objected to it
        rule, text = _own_part(store, proposal, subjects[0], draft.text)
        rule = _for_all_told(config, revised(config, rule, replace(draft, text=text)), proposal, draft)
        rules = [wanted_again(config, rule) if rule.status == "applied" else rule]
        rules += copies
    return [with_proposal(rule, proposal) for rule in rules]


def _own_part(store: Store, proposal: Proposal, rule: Rule, wording: str) -> tuple[Rule, str]:
    """The rule that a wording replaces, and its new text. Of a hand-written paragraph, that is one sentence."""
    line = proposal.subjects[0]
    by_hand = not rule.versions or not rule.versions[0].time
    if not by_hand or not ACTIONS[proposal.action].is_lesson or proposal.origin == "audit" or line.form in WHOLE_FILE:
        return rule, wording
    items = parse(read_text(Path(line.file))).statements if line.file else ()
    breaks = next((item.breaks for item in items if item.text == rule.text), ())
    start, end = replaced_span(rule.text, wording, (each.quote for each in proposal.evidence), breaks)
    if (start, end) == (0, len(rule.text)):
        return rule, wording
    sentence = replace(line, id=digest(line.file, rule.text[start:end]), text=rule.text[start:end], rule="")
    part = adopt(store, sentence)
    if rule.id not in store.rules and any(each.inline for each in part.placements):
        return part, wording
    stop = "" if wording.rstrip()[-1:] in ".!?。" else "."
    return rule, f"{rule.text[:start]}{wording.strip()}{stop}{rule.text[end:]}"


def _for_all_told(config: Config, rule: Rule, proposal: Proposal, draft: Draft) -> Rule:
    """The rule with targets for the agents that were told and load none of its files, unless the reviewer chose."""
    here = [each for each in proposal.evidence if rule.scope == "user" or same_project(each.project, rule.project)]
    agents = () if draft.file or draft.agents != draft.needed_by else agents_not_reached(config, rule, here)
    if not agents or rule.kind != "claude-md" or not draft.project:
        return rule
    folder = proposal.subjects[0].folder
    more = choose_targets(
        config,
        slug=rule.slug,
        kind=rule.kind,
        scope=rule.scope,
        project=draft.project,
        agents=agents,
        folder=folder,
        fewest=True,
    )
    return _with_targets(rule, more, agents)


def _where_no_user_file_is(config: Config, rule: Rule, proposal: Proposal, draft: Draft) -> Rule:
    """A personal rule, also in each other project in which it was told to an agent that has no file for such rules."""
    is_plain = (rule.scope, rule.kind, draft.file) == ("user", "claude-md", "")
    lacking = without_user_file(config).intersection(rule.agents) if is_plain and draft.project else set()
    for project, evidence in other_projects(config, proposal, draft.project).items() if lacking else ():
        if agents := tuple(sorted(lacking & {each.agent for each in evidence})):
            more = choose_targets(config, slug=rule.slug, kind=rule.kind, scope="user", project=project, agents=agents)
            rule = _with_targets(rule, more, agents)
    return rule


def _with_targets(rule: Rule, more: Sequence[Target], agents: tuple[str, ...]) -> Rule:
    files = {target.file for target in rule.targets}
    targets = (*rule.targets, *(each for each in more if each.file not in files))
    return with_status(replace(rule, targets=targets, agents=tuple(dict.fromkeys(rule.agents + agents))))


def _in_other_projects(config: Config, store: Store, proposal: Proposal, draft: Draft) -> list[Rule]:
    """A rule of one project, for each other project in which it was said."""
    if draft.scope == "user" or draft.file or not draft.project:
        return []
    rules, lines = [], proposal.subjects if ACTIONS[proposal.action].changes_subjects else ()
    if (
        lines
        and len(sentence_spans(lines[0].text)) > 1
        and comparable(lines[0].text) in comparable(draft.text)
        and not lines[0].rule
    ):  # the rest of its paragraph stays at home
        quotes = [each.quote for each in proposal.evidence]
        draft = replace(draft, text=draft.text[slice(*replaced_span(draft.text, " ".join(quotes), quotes))])
    for project, evidence in other_projects(config, proposal, draft.project).items():
        memory = read_memory(config, [project], store.rules.where(project=project)) if lines else ()
        if any(comparable(each.text) == comparable(lines[0].text) for each in memory):
            continue  # it has that line too, which answers for itself
        there = replace(draft, project=project, section="", folder=package_of(project, evidence))
        if draft.agents == draft.needed_by:
            told = agents_that_needed(config, evidence)
            there = replace(there, agents=told or draft.agents, needed_by=told)
        rules.append(added(config, store, there, proposal))
    return rules


def targets_of(rule: Rule) -> tuple[Target, ...]:
    """Where a rule is meant to stand or, if it is retired, where it still does."""
    return rule.targets or tuple(map(target_of, rule.placements))


def changes_to(store: Store, rules: Sequence[Rule]) -> tuple[RuleChange, ...]:
    changes = (RuleChange(before=store.rules.get(rule.id), after=rule) for rule in rules)
    return tuple(change for change in changes if change.before != change.after)


def with_status(rule: Rule) -> Rule:
    rule = replace(rule, status="approved")  # or a retired one would count as wanting no file
    return replace(rule, status="applied") if rule.placements and is_settled(rule) else rule


def _unused_id(store: Store, wanted: str) -> str:
    while wanted in store.rules:
        wanted = digest(wanted, length=8)
    return wanted


def restored(config: Config, store: Store, rule: Rule, version: int | None) -> Rule:
    """The rule in a version, counted from 1, or else its last, aimed at where it last stood."""
    if version is not None and not 1 <= version <= len(rule.versions):
        raise NotFoundError(f"That rule has versions 1 to {len(rule.versions)}. `saidonce why {rule.id}` shows them.")
    draft = replace(draft_of_rule(config, rule), text=rule.versions[(version or 0) - 1].text)
    return wanted_again(config, revised(config, replace(rule, targets=_last_targets(store, rule)), draft))


def _last_targets(store: Store, rule: Rule) -> tuple[Target, ...]:
    if present := targets_of(rule):
        return present
    for decision in reversed(history_of(store).active):
        for before in (change.before for change in decision.changes):
            if before and before.id == rule.id and (targets := targets_of(before)):
                return tuple(_with_old_position(store, target, before, decision.write) for target in targets)
    return ()


def _with_old_position(store: Store, target: Target, rule: Rule, write_id: str) -> Target:
    """The target with the position that the line had, if the store still has the write that took it out."""
    write = store.table(WRITES).get(write_id)
    removals = (file.edit for file in (write.files if write else ()) if resolved(file.path) == resolved(target.file))
    seats = (seat_of(each, removal) for removal in removals for each in rule.placements if each.file == target.file)
    return replace(target, seat=next(seats, None))
