"""What an agent hands in goes to the review queue, within limits that keep the queue readable."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rapidfuzz import fuzz

from .. import clock
from ..errors import InputError
from ..ids import count, digest, fresh_id
from ..markdown.escaping import key_of
from ..markdown.negative_lists import ban_of, ends_in_colon
from ..markdown.outline import parse
from ..model import Action, Critique, Proposal, Relation, Rule, Turn, Wordings
from ..proposals.against_memory import sift
from ..proposals.queue import save
from ..proposals.relapses import line_of
from ..review import Review
from ..store import TableSpec
from ..text.redact import redact
from .served_rules import served_memory
from .virtual_files import limit_of, served

# An agent's Markdown as statements that each stand alone on one line, as a rule must.

_LIST = re.compile(r"\s*(?:[-+*]|\d+[.)]) ")


@dataclass
class Statement:
    words: str
    """As they were written."""
    sentence: str
    """With the ban of their heading or lead-in."""
    code: list[str] = field(default_factory=list)
    """The code below it, and the words that go on from that."""

    @property
    def only_arranges(self) -> bool:
        return not self.code and (ends_in_colon(self.words) or bool(ban_of(self.words)))

    def with_code(self, text: str) -> str:
        lead = text if not text or not self.code or text.endswith((":", "：", ".", "*", "_")) else f"{text}:"
        return " ".join([lead, *self.code]).strip()


def statements_in(text: str) -> list[Statement]:
    """List items and paragraphs, each with the code below it, without the headings and lead-ins that arrange them."""
    sentences = {item.start: item.sentence for item in parse(text).items}
    tokens = MarkdownIt().parse(text)
    found: list[Statement] = []
    last = Statement("", "")
    for index, token in enumerate(tokens):
        if token.type in ("heading_open", "paragraph_open"):
            words = " ".join(tokens[index + 1].content.split())
            if token.type == "heading_open":  # it says something only of code right below it
                last = Statement(f"{words}:", f"{words}:")
            elif token.level and _is_code(tokens[index - 1]) and last.code:
                last.code.append(words)
                continue
            else:
                last = Statement(words, sentences.get(token.map[0] if token.map else -1, words))
            found.append(last)
        elif _is_code(token) and _holds_notes(token, is_first=not found):
            found += statements_in(token.content)
        elif _is_code(token) and (spans := _spans(token.content)):
            found = found or [last]
            last.code.append(spans)
    return [each for each in found if not each.only_arranges]


def _is_code(token: Token) -> bool:
    return token.type in ("fence", "code_block")


def _holds_notes(token: Token, *, is_first: bool) -> bool:
    """A list that is indented too far, or a whole note that is indented or in a fence."""
    if token.type == "code_block":
        return is_first or bool(_LIST.match(token.content))
    return is_first and (token.info.strip() in ("md", "markdown") or bool(_LIST.match(token.content)))


def _spans(code: str) -> str:
    lines = (" ".join(line.split()) for line in code.replace("\\\n", " ").splitlines())
    return ", ".join(_span(line) for line in lines if line)


def _span(line: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"`{line}`" if ticks == "`" else f"{ticks} {line} {ticks}"


# Telling praise from criticism, so that praise is not queued as a fault to avoid.

_APPROVAL = re.compile(
    r"\b(?:thanks?|thank you|lgtm|awesome|amazing|brilliant|fantastic|flawless|outstanding|superb|wonderful|spot on"
    r"|love[ds]? (?:it|this)|full marks|exactly what|perfectly|nicely|(?:10 ?/ ?10|5 ?/ ?5)"
    r"|(?:could|would)(?: not|n['’]t) (?:be better|change (?:a thing|anything)))\b",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\b(?:but|however|although|though|except|apart from|otherwise|next time|in future|mostly|start)\b", re.IGNORECASE
)


def is_praise(critique: str, *, top_score: bool = False) -> bool:
    """Whether it approves, in words or by its score, and no clause finds fault or asks for anything."""
    from ..distill.offline.clauses import clauses_of  # loads numpy
    from ..distill.offline.features import manner_of

    manners = [manner_of(clause.text) for clause in clauses_of(_APPROVAL.sub("good", critique))]
    if _RESERVATION.search(critique) or any(manner.finds_fault for manner in manners):
        return False
    return top_score or any(manner.cues & {"praise", "no_fault"} for manner in manners)


# Reading an agent's edit of a topic file as changes to single rules.

_REWORDED = 55
"""How alike, from 0 to 100, a new line must be to a vanished one to count as its rewording."""
_STAND_IN = re.compile("\ue000([0-9]+)\ue000")


@dataclass(frozen=True, slots=True)
class Suggestion:
    action: Action
    text: str
    topic: str = ""
    rule: Rule | None = None


def suggestions_in(text: str, rules: Sequence[Rule], topic: str, unseen: Collection[Rule] = ()) -> list[Suggestion]:
    """What it would take for the page that held `rules` to say `text`. It may also repeat, or omit, `unseen` rules."""
    items = list(_items(text, [*rules, *unseen]))
    gone = [rule for rule in rules if rule not in items]
    new = list(dict.fromkeys(item for item in items if isinstance(item, str)))
    found = []
    for item in new:
        twin = max(gone, key=lambda rule: fuzz.token_set_ratio(item, served(rule)), default=None)
        if twin and (fuzz.token_set_ratio(item, served(twin)) >= _REWORDED or len(new) == len(gone) == 1):
            gone.remove(twin)
            if item != served(twin):
                found.append(Suggestion("replace", item.removesuffix(limit_of(twin)), rule=twin))
        else:
            found.append(Suggestion("add", item, topic))
    return found + [Suggestion("retire", rule.text, rule=rule) for rule in gone]


def _items(text: str, rules: Sequence[Rule]) -> Iterator[str | Rule]:
    """What the text says, with the rule itself for each line that is just as it was served."""
    # A rule that looks like Markdown of its own would not come out of the parser as it went in.
    numbers = {f"- {served(rule)}": number for number, rule in reversed(list(enumerate(rules)))}
    lines = text.replace("\ue000", "").splitlines()
    marked = (f"- \ue000{numbers[line]}\ue000\n" if line in numbers else line for line in map(str.rstrip, lines))
    for statement in statements_in("\n".join(marked)):
        kept = _STAND_IN.fullmatch(statement.words)
        if kept and not statement.code:
            yield from (rule for rule in rules if served(rule) == served(rules[int(kept[1])]))
        else:
            sentence = " ".join(rules[int(kept[1])].text.split()) if kept else statement.sentence
            yield _STAND_IN.sub(lambda found: served(rules[int(found[1])]), statement.with_code(sentence))


LONGEST_RULE = 1_000
LONGEST_CRITIQUE = 8_000
MOST_AT_ONCE = 12
MOST_AN_HOUR = 60
MOST_WAITING = 50

_WHY = {
    "add": "An agent asked to remember this.",
    "replace": "An agent asked to change this rule.",
    "retire": "An agent asked to delete this rule.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Submission:
    """One thing that an agent handed in, kept for an hour in order to count them."""

    id: str
    time: str


SUBMISSIONS = TableSpec("submissions", Submission, "activity")


@dataclass(frozen=True, slots=True, kw_only=True)
class Sender:
    agent: str
    project: str
    session: str

    def turn(self, text: str) -> Turn:
        """The same words from one project are one turn, so repeating them adds no evidence."""
        turn_id = digest("agent", self.project, text)
        return Turn(
            id=turn_id,
            record=turn_id,
            text=text,
            time=clock.now(),
            channel="tool",
            origin="agent",
            agent=self.agent,
            project=self.project,
            session=self.session,
        )


def cleaned(text: str, longest: int) -> str:
    if len(text) > longest:
        raise InputError(f"That text has {len(text):,} characters, and the limit is {longest:,}. Say it more briefly.")
    if not any(map(str.isalnum, text)):
        raise InputError("That text is empty of words. Say what should be remembered.")
    return redact(text.replace("\0", "").encode(errors="replace").decode().strip())


def admit(review: Review, sender: Sender, number: int) -> None:
    """Count `number` submissions against the limits, or refuse them all."""
    if review.config.excludes(sender.project):
        raise InputError("The user has excluded this project from saidonce, so nothing was stored.")
    if number > MOST_AT_ONCE:
        raise InputError(f"That is {number} changes, and the limit is {MOST_AT_ONCE} at once. Keep the ones that last.")
    table, hour_ago = review.store.table(SUBMISSIONS), clock.days_ago(1 / 24)
    with review.store.transaction():
        waiting = sum(each.proposal.origin == "agent" and each.proposal.action != "revert" for each in review.queue())
        if waiting + number > MOST_WAITING:
            raise InputError(
                f"{waiting} proposals from agents wait for review, and the limit is {MOST_WAITING}. "
                "Nothing was stored. Ask the user to review them in saidonce."
            )
        table.remove(*(each.id for each in table.all() if each.time < hour_ago))
        if len(table) + number > MOST_AN_HOUR:
            raise InputError(f"Agents may hand in {MOST_AN_HOUR} things an hour. Nothing was stored; try again later.")
        table.put(*(Submission(id=fresh_id(), time=clock.now()) for _ in range(number)))


def queue_suggestions(
    review: Review, sender: Sender, suggestions: Sequence[Suggestion], cause: Critique | None = None
) -> str:
    """Store the new ones as proposals, and say what became of them. `cause` is the critique that prompted them."""
    proposals = {each.id: each for each in (_proposal(sender, suggestion, cause) for suggestion in suggestions)}
    with review.store.transaction():
        memory = served_memory(review.config, review.store, sender.project)
        sifted = sift(review.store, sender.project, list(proposals.values()), memory)
        if not (new := sifted.new):
            if not sifted.earlier:
                return "Nothing was proposed: memory says that already, or it holds no list item or paragraph."
            states = " or ".join(sorted({review.entry(each.id).state for each in sifted.earlier}))
            return f"That was proposed before, and in review it is {states}. Memory is unchanged."
        admit(review, sender, len(new))
        save(review.store, *new)
    return (
        f"Memory is unchanged for now: {count(len(new), 'proposal')} ({', '.join(each.id for each in new)}) went to "
        "the user's review queue. Only what the user approves will be served. Do not send it again."
    )


def _proposal(sender: Sender, suggestion: Suggestion, cause: Critique | None) -> Proposal:
    rule = suggestion.rule
    text = suggestion.text if rule and rule.text == suggestion.text else cleaned(suggestion.text, LONGEST_RULE)
    proposal = Proposal(
        id=digest(
            "agent",
            sender.project,
            suggestion.action,
            key_of(text),
            rule.id + suggestion.topic if rule else "",
            length=8,
        ),
        wordings=Wordings(text, text, text),
        evidence=(cause or Critique.of(sender.turn(text), text, "domain-injection"),),
        action=suggestion.action,
        origin="agent",
        distiller="agent",
        why=_WHY[suggestion.action],
        scope="project" if sender.project else "user",
        project=sender.project,
        section=redact(suggestion.topic),
        belief=0.4,
        created=clock.now(),
    )
    if rule is None:
        return proposal
    relation: Relation = "refines" if suggestion.action == "replace" else "new"
    return replace(proposal, subjects=(line_of(rule),), relation=relation, kind=rule.kind, scope=rule.scope)
