"""`Review`, the one object that a front end holds. Code below it takes the config and the store."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from ..checks.definition import is_outdated, waits
from ..checks.results import RESULTS
from ..config import Config, load_config
from ..errors import InputError, ModelError, NotFoundError, StaleError
from ..memory.known import known_memory, known_projects
from ..memory.locate import Doubt, doubts_of, lines_left, placement_of
from ..memory.plan import Plan, is_settled, plan_rules
from ..memory.write import reconcile
from ..model import (
    Choice,
    Critique,
    Curation,
    Decision,
    MemoryLine,
    Proposal,
    Relapse,
    Rule,
    RuleChange,
    Turn,
    Verb,
    Verdict,
)
from ..proposals import queue
from ..proposals.actions import unwritten_reverts, wanted_change
from ..proposals.corrections import carry_out, shown_to_model
from ..proposals.history import History, Rate, history_of, new_decision, overall, record
from ..store import Store
from ..store.sessions import Session, sessions
from ..text.redact import redact
from . import amendments, curation
from .amendments import Amendment, adopt, changes_to, restored
from .doubts import located, possible_lines, without_doubts
from .drafts import Draft, draft_of_rule
from .ranking import Entry, Ranker
from .undo import Reversal, decision_for, next_reversal
from .writing import apply_plan, plan_all, require_same, write_decision

if TYPE_CHECKING:
    from ..llm import Client
    from .search import TurnSearch


class Review:
    """Decisions change the store alone. Only `apply` and `reverse` touch a memory file, and only as previewed."""

    def __init__(self, config: Config, store: Store | None = None) -> None:
        self.config = config
        self.store = store or Store(config.places.state)
        self._ranker = Ranker()
        self._checked_at = -1
        self._has_checks = False

    @classmethod
    def open(cls, config: Config | None = None) -> "Review":
        """Open the user's store, and put right any write that a crash interrupted."""
        review = cls(config or load_config())
        reconcile(review.store)
        return review

    def take_warnings(self) -> list[str]:
        """What the store has had to repair since the last call, in sentences."""
        return self.store.take_warnings()

    def locked(self) -> AbstractContextManager[object]:
        """Keep other processes from writing to the store, or to memory files through it."""
        return self.store.locked()

    def open_client(self, config: Config | None = None) -> "Client":
        """A client for the model that the config names. What it spends is recorded in this store."""
        from ..llm import open_client

        return open_client(config or self.config, self.store)

    # Looking

    @property
    def revision(self) -> int:
        """Rises when any process changes a proposal, a decision, a rule, a relapse or a hit. Cheap enough to poll."""
        store, revision = self.store, queue.revision(self.store)
        if not self._has_checks and revision != self._checked_at:  # hits are in the bulky journal, so leave that shut
            self._has_checks = any(rule.check for rule in self.rules()) or any(p.check for p in store.proposals.all())
            self._checked_at = revision
        return revision + (store.table(RESULTS).revision if self._has_checks else 0)

    def history(self) -> History:
        return history_of(self.store)

    def acceptance(self) -> Rate:
        return overall(self.history().verdicts())

    def entries(self) -> list[Entry]:
        """Every proposal, judged or not, best first, but for those that wait and are outdated."""
        entries = self._ranker.entries(self.store.proposals.all(), self.history())
        return [each for each in entries if not (each.state == "pending" and is_outdated(self.store, each.proposal))]

    def queue(self) -> list[Entry]:
        """The pending proposals, best first."""
        return [entry for entry in self.entries() if entry.state == "pending"]

    def entry(self, proposal_id: str) -> Entry:
        """The start of an id is enough."""
        found = resolve_id(proposal_id, self.store.proposals.ids(), "proposal", "list")
        return self._ranker.entries(self.store.proposals.many([found]), self.history())[0]

    def proposals(self, ids: Iterable[str]) -> list[Proposal]:
        """Those of these proposals that are still stored."""
        return self.store.proposals.many(ids)

    def turn(self, turn_id: str) -> Turn | None:
        """None once it has expired or been forgotten."""
        return self.store.turns.get(turn_id)

    def sessions(self) -> list[Session]:
        return sessions(self.store)

    def decisions(self) -> list[Decision]:
        """The whole log, oldest first, with what was undone. `history` says which decisions hold."""
        return self.store.decisions.all()

    def relapses(self) -> list[Relapse]:
        return self.store.relapses.all()

    def rules(self) -> list[Rule]:
        return self.store.rules.all()

    def unwritten(self) -> int:
        """How many approved changes wait for `apply`. Reads no file."""
        waiting = sum(rule.status == "approved" or not is_settled(rule) or waits(rule) for rule in self.rules())
        history = self.history()
        return waiting + len(unwritten_reverts(self.store, history)) + len(history.waiting_moves())

    def projects(self) -> list[str]:
        """Every project that a session, a proposal or a rule names."""
        return known_projects(self.config, self.store)

    def memory(self, also: Iterable[str] = ()) -> list[MemoryLine]:
        """All that memory says, for the user and in every known project, and `also` in these."""
        return known_memory(self.config, self.store, also)

    def line(self, name: str, also: Iterable[str] = ()) -> MemoryLine:
        """A rule, retired or not, or a hand-written line, by the start of its id."""
        lines = {line.id: line for line in reversed(self.memory(also))}
        for rule in self.rules():
            lines.setdefault(rule.id, MemoryLine(id=rule.id, text=rule.text, rule=rule.id))
        return lines[resolve_id(name, lines, "rule", "rules --all")]

    # Verdicts

    def draft(self, proposal: Proposal, choice: Choice | None = None) -> Draft:
        return amendments.draft_for(self.config, self.store, proposal, choice)

    def preview(self, proposal: Proposal | None, draft: Draft) -> Plan:
        """What accepting this draft, or adding it, would do to the real files."""
        if proposal is None:
            return self.preview_amendment(self.adding(draft))
        if is_outdated(self.store, proposal):
            return Plan(notes=("Its rule is retired, or has had its check changed, so there is nothing to accept.",))
        change = wanted_change(proposal, draft.choice, draft.text)
        rules = amendments.accepted(self.config, self.store, proposal, draft)
        return plan_rules(self.config, rules, [change] if change else [], known=self.rules())

    def accept(self, proposal: Proposal, draft: Draft | None = None, *, as_new: bool = False) -> Decision:
        """Approve a proposal as it was shown. For a `retire`, a text of the reviewer's own rewords the rule instead.

        With `as_new`, it is added as `curation.as_new` gives it, and the line that it would have replaced stays.
        """
        if as_new:
            with self.store.transaction():
                detaching = curation.detaching(self.store, proposal)
                carry_out(self.store, detaching)
                return self._accept([(detaching.proposals[0], draft)], detaching)
        return self._accept([(proposal, draft)])

    def accept_ready(self, proposals: Sequence[Proposal]) -> Decision:
        """Accept each in its suggested wording, as one action that one undo takes back."""
        if not proposals:
            raise NotFoundError("No proposal is ready. One is ready once it has been said firmly three times.")
        return self._accept([(proposal, None) for proposal in proposals])

    def reject(self, proposal: Proposal, reason: str = "") -> Decision:
        """The pattern is real, but the rule is wrong."""
        return self._decline("reject", proposal, reason)

    def skip(self, proposal: Proposal) -> Decision:
        """It is not a useful pattern."""
        return self._decline("skip", proposal, "")

    def _accept(self, choices: Sequence[tuple[Proposal, Draft | None]], also: Curation | None = None) -> Decision:
        verdicts: list[Verdict] = []
        changes: list[RuleChange] = []
        with self.store.transaction():
            for proposal, given in choices:
                draft = given or self.draft(proposal)
                verdicts.append(self._verdict(proposal, draft))
                rules = amendments.accepted(self.config, self.store, proposal, draft)
                changes += changes_to(self.store, rules)
                self.store.rules.put(*rules)  # so that the next proposal finds a twin
            decision = new_decision("accept", verdicts=tuple(verdicts), changes=tuple(changes), curation=also)
            return record(self.store, decision)

    def _decline(self, verb: Verb, proposal: Proposal, reason: str) -> Decision:
        with self.store.transaction():
            verdict = replace(self._verdict(proposal, None), reason=redact(reason.strip()))
            return record(self.store, new_decision(verb, verdicts=(verdict,)))

    def _verdict(self, proposal: Proposal, draft: Draft | None) -> Verdict:
        state = queue.state_of(proposal, self.history().latest().get(proposal.id))
        if state == "accepted" or (state != "pending" and draft is None):
            raise InputError(f"Proposal {proposal.id} was {state} already. Undo that, or edit or retire its rule.")
        if proposal.id not in self.store.proposals:  # withdrawn while it was on screen; its quotes are still wanted
            queue.save(self.store, proposal)
        verdict = Verdict(
            proposal=proposal.id,
            offered=proposal.wordings,
            occurrences=proposal.occurrences,
            signal=proposal.signal,
            kind=draft.kind if draft else proposal.kind,
            scope=draft.scope if draft else proposal.scope,
            project=proposal.project,
            distiller=proposal.distiller,
            action=proposal.action,
        )
        if draft is None:
            return verdict
        unchanged = draft.choice is not None and draft.text.split() == proposal.wordings[draft.choice].split()
        return replace(verdict, choice=draft.choice, text=draft.text, rewritten=not unchanged)

    # Evidence: quotes and turns are named as `curation.pick` takes them

    def turn_search(self) -> "TurnSearch":
        """An index of the stored turns. Keep it, since it takes a while to make."""
        from .search import TurnSearch

        search = TurnSearch(self.config, self.store)
        search.refresh()
        return search

    def turns_named(self, names: Sequence[str]) -> list[Turn]:
        turns = self.store.turns.all()
        excluded = set(filter(self.config.excludes, {turn.project for turn in turns}))
        turns = [turn for turn in turns if turn.project not in excluded]
        return curation.pick(names, turns, "stored turn", "`saidonce search TEXT` finds turns.")

    def quote_named(self, name: str) -> tuple[str, set[str]]:
        """The words of a turn, or its quote if it has one, and the ids of the turns that are quoted with it."""
        (turn,) = self.turns_named([name])
        for proposal in (entry.proposal for entry in self.entries()):
            if quote := next((each.quote for each in proposal.evidence if each.turn == turn.id), ""):
                return quote, {each.turn for each in proposal.evidence}
        return turn.text, {turn.id}

    def proposal_or_line(self, name: str) -> Proposal | MemoryLine:
        """By the start of its id. An accepted proposal stands for its rule."""
        lines = {line.id for line in self.memory()}.union(self.store.rules.ids())
        found = resolve_id(name, lines.union(self.store.proposals.ids()), "proposal or rule", "list")
        if found in lines:
            return self.line(found)
        rule = next((rule for rule in self.rules() if found in rule.proposals and rule.status != "retired"), None)
        return self.line(rule.id) if rule else self.entry(found).proposal

    def relapses_of(self, line: MemoryLine) -> list[Critique]:
        return curation.relapses_of(self.store, line)

    def drop(self, subject: Proposal | MemoryLine, names: Sequence[str]) -> Decision:
        """Take quotes out of a proposal, or false relapses off a line of memory."""
        if isinstance(subject, Proposal):
            return curation.drop(self.store, subject.id, names)
        return curation.drop_relapses(self.store, subject, names)

    def split(self, proposal: Proposal, names: Sequence[str]) -> Decision:
        return curation.split(self.store, proposal.id, names)

    def join(self, proposals: Sequence[Proposal]) -> Decision:
        return curation.join(self.store, [proposal.id for proposal in proposals])

    def propose(self, turns: Sequence[Turn], about: str = "") -> Decision:
        return curation.propose(self.store, turns, about)

    def add_quotes(self, proposal: Proposal, turns: Sequence[Turn]) -> Decision:
        return curation.add_quotes(self.store, proposal.id, turns)

    def detach(self, proposal: Proposal) -> Decision:
        """Turn a wrong replacement into the proposal of a new rule, which still waits for a verdict."""
        return curation.detach(self.store, proposal.id)

    def reworded(self, proposal: Proposal, client: "Client | None" = None) -> Proposal:
        """Ask the model to word a proposal from its present quotes. `renew` stores the result."""
        from ..distill.model.reword import renewed

        may_send, history = self.config.may_send, self.history()
        if self.config.distiller == queue.OFFLINE:
            raise ModelError(
                "Fresh wordings need a model. Choose one with `m` in the app, or `distiller` in the config."
            )
        if reason := curation.why_not_renewed(curation.pending(self.store, proposal.id), may_send):
            raise InputError(reason)
        rewrites = [verdict for _, verdict in history.verdicts() if verdict.rewritten and may_send(verdict.project)]
        return renewed(proposal, client or self.open_client(), rewrites, shown_to_model(history, may_send))

    def renew(self, proposal: Proposal, reworded: Proposal) -> Decision:
        return curation.renew(self.store, proposal, reworded)

    # Upkeep: each of these returns an amendment, to preview and then to commit

    def draft_of(self, line: MemoryLine) -> Draft:
        return replace(draft_of_rule(self.config, adopt(self.store, line)), text=line.text)

    def adding(self, draft: Draft) -> Amendment:
        return self._amendment("add", [amendments.added(self.config, self.store, draft)])

    def editing(self, line: MemoryLine, draft: Draft) -> Amendment:
        """Reword a rule or a hand-written line, change its scope, or move it."""
        verb: Verb = "move" if draft.text == line.text else "edit"
        return self._amendment(verb, [amendments.revised(self.config, adopt(self.store, line), draft)])

    def merging(self, lines: Sequence[MemoryLine], draft: Draft) -> Amendment:
        rules = [adopt(self.store, line) for line in lines]
        return self._amendment("merge", amendments.merged(self.config, rules, draft))

    def retiring(self, line: MemoryLine) -> Amendment:
        """Retiring a rule again takes its words out of the files in which they have turned up since."""
        rule = adopt(self.store, line)
        if rule.status == "retired" and not rule.placements:
            left = lines_left([rule], self.memory()).get(rule.id, ())
            rule = replace(rule, placements=tuple(map(placement_of, left)))
        return self._amendment("retire", [amendments.retired(rule)])

    def doubts(self, name: str) -> list[Doubt]:
        """The doubts about a rule's lines or, for the id of a hand-written line, those that name it."""
        rules = self.rules()
        if own := [rule for rule in rules if rule.id == name]:
            return doubts_of(own, rules)
        return [doubt for doubt in doubts_of(rules, rules) if doubt.line and doubt.line.id == name]

    def possible_lines(self, rule_id: str) -> list[MemoryLine]:
        """The lines that a missing rule may have been rewritten as, likeliest first."""
        rule = self.store.rules.get(rule_id)
        return possible_lines(rule, self.memory()) if rule else []

    def locating(self, rule_id: str, line: MemoryLine | None) -> Amendment:
        """Settle a doubt: the rule's line is this one or, for None, none of those in `doubts`."""
        if (rule := self.store.rules.get(rule_id)) is None:
            raise NotFoundError("That line is hand-written, so it is where it is. Name a rule by its id.")
        if line:
            return self._amendment("edit", [located(rule, line)])
        return self._amendment("edit", [without_doubts(rule, self.doubts(rule_id))])

    def restoring(self, line: MemoryLine, version: int | None = None) -> Amendment:
        """Bring back a version, counted from 1. A rule that was retired or deleted returns to where it stood."""
        return self._amendment("restore", [restored(self.config, self.store, adopt(self.store, line), version)])

    def preview_amendment(self, amendment: Amendment) -> Plan:
        return plan_rules(
            self.config, [change.after for change in amendment.changes if change.after], known=self.rules()
        )

    def commit(self, amendment: Amendment) -> Decision | None:
        """None if it changes nothing."""
        if not amendment.changes:
            return None
        with self.store.transaction():
            if any(each.after and self.store.rules.get(each.after.id) != each.before for each in amendment.changes):
                raise StaleError("That rule changed in the meantime. Look at it again.")
            return record(self.store, new_decision(amendment.verb, changes=amendment.changes))

    def add(self, draft: Draft) -> Rule:
        """Approve a rule of the user's own. Adding what is there already changes nothing."""
        with self.store.transaction():
            rule = amendments.added(self.config, self.store, draft)
            self.commit(self._amendment("add", [rule]))
            return rule

    def _amendment(self, verb: Verb, rules: Sequence[Rule]) -> Amendment:
        return Amendment(verb, changes_to(self.store, rules))

    # Writing

    def plan(self) -> Plan:
        """The combined edit that brings the files in line with all that is approved."""
        return plan_all(self.config, self.store)

    def apply(self, plan: Plan) -> Decision | None:
        """Write exactly what `plan` showed, or raise `StaleError`. None if there was nothing to do."""
        return apply_plan(self.config, self.store, plan)

    def plan_undo(self) -> Reversal | None:
        reconcile(self.store)
        return next_reversal(self.config, self.store, "undo")

    def plan_redo(self) -> Reversal | None:
        reconcile(self.store)
        return next_reversal(self.config, self.store, "redo")

    def reverse(self, reversal: Reversal) -> Decision:
        """Carry out an undo or a redo exactly as it was shown, or raise `StaleError`."""
        with self.store.locked():
            fresh = self.plan_undo() if reversal.verb == "undo" else self.plan_redo()
            if fresh is None or fresh.decision.id != reversal.decision.id:
                raise StaleError(f"Another decision was made in the meantime. Look at the {reversal.verb} again.")
            require_same(reversal.edits, fresh.edits)
            if fresh.decision.curation:  # such a decision writes no file
                with self.store.transaction():
                    carry_out(self.store, fresh.decision.curation, backwards=fresh.verb == "undo")
                    return record(self.store, decision_for(fresh))
            return write_decision(self.store, decision_for(fresh), fresh.edits)


def resolve_id(wanted: str, ids: Iterable[str], noun: str, command: str) -> str:
    """The one id that starts with `wanted`, as in git. An error names the `command` that lists them."""
    found = [each for each in ids if wanted and each.startswith(wanted)]
    if wanted in found:
        return wanted
    if not found:
        raise NotFoundError(f"No {noun} has the id `{wanted}`. `saidonce {command}` shows the ids.")
    if len(found) > 1:
        raise NotFoundError(f"`{wanted}` starts the ids of {len(found)} {noun}s. Give more of it.")
    return found[0]
