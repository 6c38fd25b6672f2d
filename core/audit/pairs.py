"""Lines that say the same or the opposite, among those that an agent has before it at once.

Code reports a pair only if the very words show it. Other related pairs are left for a model to judge.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

from ..config import Places
from ..markdown.headings import topic_of, topic_terms
from ..memory.agents import readers_of
from ..memory.formats import shorten
from ..model import MemoryLine
from ..text.polarity import stance
from ..text.similarity import RELATED, Relation, certain_relation, claim_of, is_sentence, similar_pairs
from ..text.words import term_set
from .findings import Finding, Statement, finding

_LONGEST = 400
"""Characters. A longer paragraph makes several points, so a model is not asked about it."""
_MOST_COPIES = 40
"""Of the lines that make one claim. Comparing more would take long and tell nothing new."""
_SAYS_NOTHING = term_set(
    """rules guidelines conventions instructions general preferences principles practices standards best key core code
    coding project development important critical notes reminders summary tips more other misc additional style
    workflow requirements learned lessons follow"""
)
"""The terms of headings that do not limit what stands under them."""


@dataclass(frozen=True, slots=True)
class Pair:
    first: Statement
    second: Statement


def certain_pairs(found: Sequence[Statement]) -> Iterator[tuple[Pair, Relation]]:
    """The same words twice in one context, and exact opposites."""
    for group in _loaded_together(found):
        by_claim = defaultdict(list)
        for each in group:
            by_claim[claim_of(each.line.text)[0]].append(each)
        for copies in by_claim.values():
            for pair in (Pair(*two) for two in combinations(copies[:_MOST_COPIES], 2)):
                if _can_meet(pair, group) and _is_certain(pair):
                    yield pair, certain_relation(pair.first.line.text, pair.second.line.text)


def related_pairs(found: Sequence[Statement]) -> list[Pair]:
    """Pairs that are about one thing, the likeliest first. Only a reader can tell what they are to each other."""
    scored = []
    for group in _loaded_together([each for each in found if len(each.line.text) <= _LONGEST]):
        near = {(at, match.index): match.score for at, match in similar_pairs([each.line.text for each in group])}
        # "Use tabs" and "Indent with 2 spaces" share no word, and choose between the same rivals.
        choosers = [at for at, each in enumerate(group) if stance(each.line.text).picks][: 5 * _MOST_COPIES]
        for two in combinations(choosers, 2):
            if stance(group[two[0]].line.text).picks_a_rival_of(stance(group[two[1]].line.text)):
                near[two] = near.get(two, RELATED) + 0.2
        pairs = ((score, Pair(group[one], group[other])) for (one, other), score in near.items())
        scored += [(score, pair) for score, pair in pairs if _can_meet(pair, group) and not _is_certain(pair)]
    return [pair for _, pair in sorted(scored, key=lambda each: -each[0])]


def findings_of(judged: Iterable[tuple[Pair, Relation, str]], places: Places) -> Iterator[Finding]:
    """A finding for each pair, with a remark to end its message. No line is merged twice."""
    judged = list(judged)
    copies = Counter(line.id for line in {each.line for pair, *_ in judged for each in (pair.first, pair.second)})
    readers: Callable[[str], set[str]] = cache(lambda file: readers_of(places, Path(file)))
    merged: set[str] = set()
    contested: set[str] = set()
    for pair, relation, remark in judged:
        lines = (pair.first.line, pair.second.line)
        first, second = sorted(lines, key=lambda line: (_narrowness(line), -copies[line.id]))
        if not merged.isdisjoint((first.id, second.id)):
            continue
        if relation == "opposite" and not {first.id, second.id} <= contested:  # or many at odds would flood the queue
            contested |= {first.id, second.id}
            yield _contradiction(first, second, places, remark)
        elif relation == "same" and (not (first.file and second.file) or readers(first.file) & readers(second.file)):
            merged.add(second.id)  # three copies make two findings, not three
            message = _both(first, "repeats", second, places) + remark
            fuller = max(first.text, second.text, key=lambda text: len(term_set(text)))
            yield finding("duplicate", message, "merge", (first, second), (first.text, fuller, second.text), "b")


def _loaded_together(found: Sequence[Statement]) -> Iterator[list[Statement]]:
    """The user's own lines, and then those with each project's."""
    lines = [each for each in found if each.can_be_merged and each.line.form != "skill" and term_set(each.line.text)]
    personal = [each for each in lines if not each.line.project]
    yield personal
    for project in sorted({each.line.project for each in lines} - {""}):
        yield [*personal, *(each for each in lines if each.line.project == project)]


def _can_meet(pair: Pair, group: Sequence[Statement]) -> bool:
    """Whether the two hold for some of the same files. Two of the user's own lines belong to the first group."""
    first, second = pair.first.line, pair.second.line
    if first.id == second.id or second.project != group[-1].line.project:
        return False
    if first.file == second.file and first.scope == second.scope:
        return True
    if first.scope != second.scope and all(line.scope.startswith("path:") for line in (first, second)):
        return False
    return _folder(first).is_relative_to(_folder(second)) or _folder(second).is_relative_to(_folder(first))


def _is_certain(pair: Pair) -> bool:
    relation = certain_relation(pair.first.line.text, pair.second.line.text)
    return relation != "unrelated" and _in_one_context(pair, relation)


def _in_one_context(pair: Pair, relation: Relation) -> bool:
    """Under "Fast mode" and under "Safe mode", the same words say two things, and opposite words do not clash."""
    first, second = pair.first, pair.second
    if first.line.rule and second.line.rule:
        return True
    if first.line.file == second.line.file and first.headings == second.headings and first.section == second.section:
        is_between_blocks = first.item is not None and not first.item.listed and not is_sentence(first.line.text)
        return first.lead == second.lead and not is_between_blocks
    one, other = _limits(first), _limits(second)
    if relation == "opposite":
        return one == other
    # A fragment or a labelled entry takes its meaning from its heading, so under another it says something else.
    return is_sentence(first.line.text) and (one == other or not one or not other)


def _limits(statement: Statement) -> frozenset[str]:
    """The terms over a line that may confine it to some cases. "Git" does not confine a line about commits."""
    text = statement.line.text
    lead = statement.lead if statement.has_lead_in else ""
    over = term_set(" ".join((*statement.headings, lead)))
    return over - _SAYS_NOTHING - term_set(text) - topic_terms(topic_of(text))


def _folder(line: MemoryLine) -> Path:
    """The folder for which a line speaks."""
    return Path(line.project or "/", line.folder)


def _narrowness(line: MemoryLine) -> tuple[int, bool, bool]:
    """The line that holds more widely, and always loads, comes first and stays."""
    return len(_folder(line).parts), line.scope.startswith("path:"), line.form in ("auto-memory", "note")


def _where(line: MemoryLine, places: Places) -> str:
    if not line.file:
        return "not written yet"
    inside = line.project and Path(line.file).is_relative_to(line.project)
    return f"{Path(line.file).relative_to(line.project) if inside else places.shorten(line.file)}:{line.line}"


def _both(first: MemoryLine, verb: str, second: MemoryLine, places: Places) -> str:
    one, other = (f'"{shorten(line.text, 120)}" ({_where(line, places)})' for line in (first, second))
    return f"{other} {verb} {one}."


def _contradiction(first: MemoryLine, second: MemoryLine, places: Places, remark: str) -> Finding:
    message = _both(first, "contradicts", second, places) + f" An agent may follow either.{remark}"
    if _narrowness(first)[:2] == _narrowness(second)[:2]:
        return finding("contradiction", message, "merge", (first, second), (first.text, second.text, second.text), "b")
    # The narrower line is probably meant as an exception, and merging would spread it or lose it.
    text = second.text.rstrip(".")
    wordings = (f"{text}, as an exception to the general rule.", f"{text}. Here this overrides any general rule.")
    return finding("contradiction", message, "replace", (second,), (*wordings, first.text), "b")
