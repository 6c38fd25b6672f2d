"""The vocabulary: turn, critique, proposal, decision, rule.

These records are what the store keeps, so a field is never renamed or removed, and a new one has a default.
Times are strings from `clock`. A `project` is the path of a repository's root, or "" for none.
"""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from .projects import same_project, says_only_here

Signal = Literal["correction", "format-edict", "error-catch", "domain-injection"]
Origin = Literal["human", "evaluator", "agent", "import", "audit", "replay"]
Kind = Literal["claude-md", "memory", "skill", "note"]
Relation = Literal["new", "ignored", "refines", "conflicts"]
Action = Literal["add", "replace", "merge", "retire", "revert", "check", "enforce"]
CheckAction = Literal["count", "remind", "block"]
Choice = Literal["a", "b", "c"]
Status = Literal["approved", "applied", "retired"]
Verb = Literal[
    "accept", "reject", "skip", "add", "edit", "move", "merge", "retire", "restore", "apply", "undo", "redo", "check",
    "drop", "split", "join", "propose", "detach", "renew",
]  # fmt: skip
Form = Literal["list", "claude-rule", "auto-memory", "skill", "cursor", "copilot-path", "note"]

PULL_REQUESTS = "github"
"""The `agent` of a turn that is a review comment on a pull request."""
READY_CONFIDENCE = 2.5
READY_OCCURRENCES = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation:
    """What a critique file or a judge says beside the critique itself."""

    evaluator: str = ""
    task: str = ""
    score: float | None = None
    scale: str = ""
    path: str = ""
    """The file that a review comment is on."""
    link: str = ""
    """Where a review comment can be seen."""

    @property
    def label(self) -> str:
        """`judge, score 7/10` or `score 3 on 1-5`."""
        scale = f"/{self.scale}" if self.scale.isdigit() else self.scale and f" on {self.scale}"
        return ", ".join(filter(None, [self.evaluator, "" if self.score is None else f"score {self.score:g}{scale}"]))


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One thing that a human typed or an evaluator wrote, with secrets redacted."""

    id: str
    """The same for every copy of the turn, in a fork or a resumed session."""
    text: str
    before: str = ""
    """The end of the agent's words, or its tool call, just before."""
    agent: str = ""
    project: str = ""
    session: str = ""
    record: str = ""
    """The log's own id for the turn."""
    time: str = ""
    channel: str = "prompt"
    file: str = ""
    number: int = 0
    """Its place among the human turns of its log, from 1."""
    interrupted: bool = False
    """The human stopped the agent, or refused a tool, in order to say this."""
    origin: Origin = "human"
    evaluation: Evaluation | None = None
    folder: str = ""
    """The subfolder of the project in which the session ran, such as `packages/web`; "" for the top."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Critique:
    """A verbatim clause that teaches something. It says where it came from, because turns and logs expire."""

    turn: str
    quote: str
    signal: Signal = "correction"
    strength: float = 1.0
    """From 0.5 (a hint) through 1 (a plain correction) to 2 (a standing order)."""
    origin: Origin = "human"
    before: str = ""
    agent: str = ""
    project: str = ""
    session: str = ""
    record: str = ""
    time: str = ""
    number: int = 0
    evaluation: Evaluation | None = None
    folder: str = ""
    local: bool = False
    """The words in or next to the quote tie it to "this repo"."""

    @property
    def is_review_comment(self) -> bool:
        """From a pull request, so perhaps not the user's own words."""
        return self.agent == PULL_REQUESTS

    @property
    def stands_alone(self) -> bool:
        """Whether it is enough for a proposal, as one that was handed in on purpose is. Others wait to recur."""
        return self.origin != "human" and not self.is_review_comment

    @classmethod
    def of(cls, turn: Turn, quote: str, signal: Signal = "correction", strength: float = 1.0) -> "Critique":
        start = max(turn.text.find(quote), 0)
        return cls(
            turn=turn.id,
            quote=quote,
            signal=signal,
            strength=strength,
            origin=turn.origin,
            before=turn.before[-300:],
            agent=turn.agent,
            project=turn.project,
            session=turn.session,
            record=turn.record,
            time=turn.time,
            number=turn.number,
            evaluation=turn.evaluation,
            folder=turn.folder,
            local=says_only_here(turn.text[max(start - 60, 0) : start + len(quote) + 40]),
        )


@dataclass(frozen=True, slots=True)
class Wordings:
    """One lesson, put narrowly (a), broadly (b) and as the habit behind it (c)."""

    a: str
    b: str
    c: str

    def __getitem__(self, choice: Choice) -> str:
        return {"a": self.a, "b": self.b, "c": self.c}[choice]


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryLine:
    """Something that memory already says: a line of a memory file, an approved rule, or both."""

    id: str
    """The rule's id; for a hand-written line, a digest of its file and text."""
    text: str
    file: str = ""
    """Empty for a rule that is not written yet."""
    line: int = 0
    section: str = ""
    form: Form = "list"
    scope: str = "project"
    project: str = ""
    rule: str = ""
    """Empty for a hand-written line."""
    neighbours: tuple[str, str] = ("", "")
    """Digests of the lines above and below, by which it is known again if it has been edited since it was read."""
    folder: str = ""
    """The subfolder of the project for which its file speaks, such as `packages/api`; "" for all of it."""

    def applies_to(self, project: str, folder: str = "") -> bool:
        """Whether an agent that was started in this folder of this project may have had the line before it."""
        if self.scope == "user" or not self.project or not project:
            return True
        if same_project(self.project, project):
            return PurePath(folder).is_relative_to(self.folder) or PurePath(self.folder).is_relative_to(folder)
        is_inherited = self.form in ("list", "claude-rule") and not self.file.endswith("MEMORY.md")
        home = PurePath(self.project, self.folder)
        return is_inherited and PurePath(self.file).is_relative_to(home) and PurePath(project).is_relative_to(home)


@dataclass(frozen=True, slots=True, kw_only=True)
class FileChange:
    """What an agent did to a file of its own memory. None stands for no file."""

    file: str
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    """How to tell from a tool call that a rule was broken: one trigger, `run` or `edit`, and conditions that all hold.

    It is data, never a script. docs/checks.md has the language.
    """

    run: tuple[str, ...] = ()
    """Command patterns, such as `git push --force`."""
    edit: tuple[str, ...] = ()
    """Globs from the root of the repository."""
    exceptions: tuple[str, ...] = ()
    """Patterns or globs, as the trigger is, that are allowed."""
    branch: tuple[str, ...] = ()
    matches: str = ""
    """A regex that the commit message or the added text holds."""
    lacks: str = ""
    needs: tuple[str, ...] = ()
    """Command patterns, none of which has run yet."""
    after: tuple[str, ...] = ()
    """Globs. `needs` is due only once one of these has been edited, and again after each edit."""
    action: CheckAction = "count"


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """An action on memory that waits for the reviewer. Whether it is pending follows from the decisions."""

    id: str
    wordings: Wordings
    evidence: tuple[Critique, ...] = ()
    """One critique a turn, oldest first."""
    action: Action = "add"
    origin: Origin = "human"
    distiller: str = ""
    suggested: Choice = "b"
    why: str = ""
    how: str = ""
    kind: Kind = "claude-md"
    scope: str = "project"
    """`user`, `project` or `path:GLOB`."""
    project: str = ""
    section: str = ""
    relation: Relation = "new"
    subjects: tuple[MemoryLine, ...] = ()
    """What a `replace`, `merge` or `retire` acts on."""
    change: FileChange | None = None
    """What a `revert` acts on."""
    belief: float = 0.5
    """The distiller's estimate, from 0 to 1, that this is a real and lasting rule. It leads the ranking."""
    created: str = ""
    name: str = ""
    """For a skill: the name of its folder."""
    needs_edit: bool = False
    """Its wording is the user's own clause, which would not be understood in a memory file. It is never ready."""
    check: Check | None = None
    """A suggestion, which the rule gets if it has no check."""

    @property
    def occurrences(self) -> int:
        return len(self.evidence)

    @property
    def sessions(self) -> int:
        return len({critique.session for critique in self.evidence})

    @property
    def signal(self) -> Signal:
        """The commonest signal in the evidence."""
        votes = Counter(critique.signal for critique in self.evidence)
        return votes.most_common(1)[0][0] if votes else "correction"

    @property
    def homogeneity(self) -> float:
        return 1.0 if len({critique.signal for critique in self.evidence}) <= 1 else 0.5

    @property
    def confidence(self) -> float:
        if not self.evidence:
            return 0.0
        strength = sum(critique.strength for critique in self.evidence) / self.occurrences
        return strength * math.log2(1 + self.occurrences) * self.homogeneity


@dataclass(frozen=True, slots=True, kw_only=True)
class Seat:
    """How a rule stood in a file before it was taken out."""

    text: str
    """The words that stood there. The seat is of no use to others."""
    source: str
    """Its lines as they were or, for a file that is one rule, the whole file."""
    children: str = ""
    """The lines that were nested under it, and moved up a level when it went."""
    section: str = ""
    between: tuple[str, str] = ("", "")
    """Digests of the nearest filled lines above and below."""
    gaps: tuple[int, int] = (0, 0)
    """How many blank lines stood above it, and below."""
    remainder: str = ""
    """For a file that is one rule: a digest of what was left of it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Target:
    """A place where a rule is meant to stand."""

    file: str
    form: Form = "list"
    section: str = ""
    """The heading to go under; empty for the one that fits best."""
    seat: Seat | None = None
    """For a rule that is being restored, until it is back."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Placement:
    """A place where a rule does stand, as far as the store knows."""

    file: str
    text: str
    """The rule's text when it was last written or seen there."""
    form: Form = "list"
    section: str = ""
    time: str = ""
    """When this rule first stood there."""
    created: bool = False
    """saidonce made the file, so it may remove it again."""
    created_section: bool = False
    """saidonce added the heading, so it may remove it again."""
    lookalikes: tuple[str, ...] = ()
    """Digests of similar lines that stood there already, which are never taken for this one."""
    fingerprint: str = ""
    """For a file that is one rule: a digest of what else was written there (why, how, scope)."""
    started_with: str = ""
    """For a file of items that saidonce made: a digest of its front matter or imports, which go with its last rule."""
    inline: bool = False
    """It is some sentences of a longer item, and the others are not the rule's."""
    copies: int = 1
    """How many lines of the file had these very words."""
    neighbours: tuple[str, str] = ("", "")
    """Digests of the lines above and below, which tell it from those copies."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    text: str
    time: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """Approved text. `targets` is what the reviewer wants and `placements` is what the files hold.

    Decisions change only the wish; `apply` edits files until the two agree. So a rule that replaces or merges
    hand-written lines starts with those lines as its placements, and a retired rule has no targets.
    """

    id: str
    text: str
    slug: str = ""
    kind: Kind = "claude-md"
    scope: str = "project"
    project: str = ""
    why: str = ""
    how: str = ""
    agents: tuple[str, ...] = ()
    targets: tuple[Target, ...] = ()
    placements: tuple[Placement, ...] = ()
    status: Status = "approved"
    """`applied` once every target holds the present text."""
    versions: tuple[Version, ...] = ()
    """Oldest first; the last is the present text."""
    proposals: tuple[str, ...] = ()
    """The proposals behind it, which hold the quotes."""
    origin: Origin = "human"
    created: str = ""
    check: Check | None = None
    check_in_force: Check | None = None
    """The check as of the last `apply`. Hooks act on this alone."""
    committed: str = ""
    """For a line that began as hand-written and has a check: when git first had it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RuleChange:
    """A rule before and after a decision. None stands for no rule."""

    before: Rule | None
    after: Rule | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """A proposal as it stood when it was judged, and what the reviewer made of it."""

    proposal: str
    offered: Wordings
    occurrences: int
    signal: Signal
    kind: Kind
    scope: str
    project: str
    distiller: str
    action: Action = "add"
    choice: Choice | None = None
    """The wording that was taken or rewritten; None for the reviewer's own."""
    text: str = ""
    rewritten: bool = False
    reason: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    """A section or an item of a memory file that is to go elsewhere whole, or be retired. It holds no copy of it."""

    id: str
    file: str
    line: int
    fingerprint: str
    """Of its lines as they were approved. If they have changed since, it does not move."""
    title: str
    to: str = ""
    """Empty if it is retired."""
    form: Form = "list"
    scope: str = ""
    description: str = ""
    """For a new skill: when to use it."""
    pointer: str = ""
    """The line to leave behind, for agents that would not find the new place."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Relapse:
    """A critique that says again what memory already says."""

    id: str
    line: str
    """The id of the `MemoryLine`."""
    critique: Critique


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    """The reviewer's word on whether some quotes teach a proposal's lesson, or repeat a line of memory."""

    what: Literal["dropped", "split", "joined", "added", "not-this-line"]
    subject: str
    """The id of the proposal or the line."""
    text: str
    """Its wording."""
    quotes: tuple[Critique, ...]
    proposal: str = ""
    """For `joined`, the proposal that the quotes came from. For `not-this-line`, the one that they teach instead."""

    @property
    def belongs(self) -> bool:
        return self.what in ("joined", "added")


@dataclass(frozen=True, slots=True, kw_only=True)
class ProposalChange:
    """A proposal before and after a decision. None stands for no proposal."""

    before: Proposal | None
    after: Proposal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Curation:
    """What a decision did to evidence."""

    changes: tuple[ProposalChange, ...] = ()
    relapses: tuple[Relapse, ...] = ()
    """The false ones that it removed."""
    corrections: tuple[Correction, ...] = ()

    @property
    def proposals(self) -> list[Proposal]:
        """Each as it was after, and before. The first is the one that the reviewer was working on."""
        return [each for change in self.changes for each in (change.after, change.before) if each]

    @property
    def proposal(self) -> str:
        return next((each.id for each in self.proposals), "")


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    """One action of the reviewer's. The log only grows: an undo is a decision that names another."""

    id: str
    verb: Verb
    time: str
    by: str
    verdicts: tuple[Verdict, ...] = ()
    changes: tuple[RuleChange, ...] = ()
    write: str = ""
    """The id of the file write that went with it, if any."""
    reverts: tuple[str, ...] = ()
    """For `apply`, the `revert` proposals that it carried out."""
    concerns: str = ""
    """For `undo` and `redo`, the decision that is taken back or made again."""
    curation: Curation | None = None
    moves: tuple[Move, ...] = ()
    """The moves that it approves."""
    moved: tuple[str, ...] = ()
    """For `apply`, the ids of the moves that it made, or gave up because their lines had changed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Spending:
    """One request to a model."""

    id: str
    time: str
    route: str
    model: str
    purpose: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars; None where the route has no price."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Recalled:
    """How often agents have been served a rule."""

    id: str
    """The rule's id."""
    times: int
    last: str
