"""One project's view of approved memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .. import clock, ingest
from ..config import Config
from ..errors import InputError, StoreError
from ..files import Signature, states_of
from ..ids import fresh_id
from ..llm import count_tokens
from ..model import Critique, Recalled, Rule
from ..projects import project_of
from ..review import Review
from . import submissions, virtual_files
from .edits import Suggestion, suggestions_in
from .served_rules import files_behind, rules_in_scope, served_rules
from .virtual_files import ROOT, Hit, Page, build_tree, served, topic_for, topic_in

if TYPE_CHECKING:
    from .search import Index

LONGEST_QUERY = 8_000


class _Snapshot:
    """The rules in scope at one moment, and what is worked out from them on first use."""

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules

    @cached_property
    def tree(self) -> dict[str, Page]:
        return build_tree(self.rules)

    @cached_property
    def index(self) -> "Index":
        from .search import Index  # loads numpy

        # The topic lets "dependencies" find "Use pnpm, not npm."
        return Index([f"{rule.text} {topic_for(rule)}" for rule in self.rules])


class Recall:
    """Serves the approved rules of the user and of one project. It follows new decisions, and edits to memory files.

    It is also a `Notebook` whose every change becomes a proposal.
    """

    def __init__(self, review: Review, project: str = "", agent: str = "agent") -> None:
        self.review = review
        self._config, self._store = review.config, review.store
        self.cause: Critique | None = None
        """If set, the evidence of what is proposed from now on: the critique that the agent is answering."""
        self._sender = submissions.Sender(agent=agent, project=project, session=fresh_id())
        self._served = _Snapshot([])
        self._revision = -1
        self._states: dict[str, Signature] = {}
        self._shown: dict[str, Page] = {}
        """Each file as the agent last read it."""

    @classmethod
    def open(cls, folder: Path | str = ".", config: Config | None = None) -> "Recall":
        """For the project that holds `folder`."""
        return cls(Review.open(config), project_of(str(Path(folder).absolute())))

    def search(self, query: str, limit: int = 5, budget: int = 1_000) -> list[Hit]:
        """The rules that fit, best first, within about `budget` tokens. Empty if none fits."""
        if len(query) > LONGEST_QUERY:
            raise InputError(f"That query has {len(query):,} characters, and the limit is {LONGEST_QUERY:,}.")
        if limit < 0 or budget < 0:
            raise InputError("A search's limit and budget cannot be negative. Give 1 or more.")
        now, hits = self._now(), []
        for row, score in now.index.search(query.encode(errors="replace").decode(), limit) if now.rules else ():
            rule = now.rules[row]
            if (cost := count_tokens(served(rule))) <= budget:
                budget -= cost
                hits.append(Hit(rule.id, rule.text, round(score, 3), rule.scope))
        self._count([hit.id for hit in hits])
        return hits

    def listing(self, path: str = ROOT) -> str:
        """The topic files, with their sizes."""
        return virtual_files.listing(self, path)

    def read(self, path: str) -> str:
        return virtual_files.read(self, path)

    def propose(self, text: str) -> str:
        """Put a rule before the reviewer. Returns what to tell the agent."""
        return self._suggest([Suggestion("add", " ".join(submissions.cleaned(text, submissions.LONGEST_RULE).split()))])

    def report(self, critique: str) -> str:
        """Hand in feedback that the agent was given, to be distilled. Returns what to tell the agent."""
        turn = self._sender.turn(submissions.cleaned(critique, submissions.LONGEST_CRITIQUE))
        if turn.id in self._store.turns:
            return "That critique was reported before. Memory is unchanged."
        submissions.admit(self._config, self._store, self._sender, 1)
        report = ingest.submit(self._config, self._store, [turn])
        if not (report.proposals or report.grown or report.relapses):
            if submissions.is_praise(turn.text):
                return "That reads as praise, so nothing was proposed. If it holds a lesson, propose that as a rule."
            ingest.propose_turn(self._config, self._store, turn)
        return "The critique is in the user's review queue, as a proposal. Memory is unchanged until the user approves."

    # The Notebook protocol

    def sizes(self) -> Mapping[str, int]:
        return {path: len(page.text.encode()) for path, page in self._now().tree.items()}

    def text_of(self, path: str) -> str:
        page = self._shown[path] = self._now().tree[path]
        self._count([rule.id for rule in page.rules])
        return page.text

    def write(self, path: str, text: str) -> str:
        """Compared with the file as it was read, so that no rule is changed or retired unseen."""
        page = self._now().tree.get(path) or Page(topic_in(path), ())
        seen = self._shown.get(path, Page(page.topic, ()))
        return self._suggest(self._without_stale(suggestions_in(text, seen.rules, seen.topic, page.rules), seen.topic))

    def edit(self, path: str, change: Callable[[str], str]) -> str:
        page = self._now().tree[path]
        return self._suggest(suggestions_in(change(page.text), page.rules, page.topic))

    def remove(self, paths: Sequence[str]) -> str:
        tree = self._now().tree
        rules = (rule for path in paths for rule in self._shown.get(path, tree[path]).rules)
        return self._suggest(self._without_stale(Suggestion("retire", rule.text, rule=rule) for rule in rules))

    def move(self, paths: Mapping[str, str]) -> str:
        tree = self._now().tree
        moves = [(rule, topic_in(new)) for old, new in paths.items() for rule in tree[old].rules]
        return self._suggest([Suggestion("replace", rule.text, topic, rule) for rule, topic in moves])

    def _without_stale(self, suggestions: Iterable[Suggestion], topic: str = "") -> list[Suggestion]:
        """A rule that has changed since it was read is left alone, and new words for it are offered as a new rule."""
        now = {rule.id: served(rule) for rule in self._now().rules}
        kept = []
        for each in suggestions:
            if each.rule is None or now.get(each.rule.id) == served(each.rule):
                kept.append(each)
            elif each.action == "replace":
                kept.append(Suggestion("add", each.text, topic))
        return kept

    def _suggest(self, suggestions: Sequence[Suggestion]) -> str:
        return submissions.queue_suggestions(self._config, self._store, self._sender, suggestions, self.cause)

    def _now(self) -> _Snapshot:
        config, project = self._config, self._sender.project
        revision = self._store.rules.revision
        if revision != self._revision or states_of(self._states) != self._states:
            rules = rules_in_scope(self._store.rules.all(), project)
            states = states_of(files_behind(config, rules, project))  # first, so that no edit slips in unnoticed
            if (now := served_rules(config, rules, project)) != self._served.rules:
                self._served = _Snapshot(now)
            self._revision, self._states = revision, states
        return self._served

    def _count(self, rule_ids: Sequence[str]) -> None:
        if not rule_ids:
            return
        store = self._store
        with suppress(StoreError), store.transaction():  # a store that cannot be written can still be recalled from
            times = {each.id: each.times for each in store.recalls.many(rule_ids)}
            store.recalls.put(*(Recalled(id=key, times=times.get(key, 0) + 1, last=clock.now()) for key in rule_ids))
