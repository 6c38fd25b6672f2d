"""Sorting new sayings into lessons: those that proposals already hold, and new ones.

The clusters that are most likely real become lessons first, and each then gathers the sayings that repeat it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

from ...model import Proposal
from ...text.words import light_terms, terms, words
from ..protocol import STANDING_ORDER
from .cluster import Cluster, Pool, Saying, closeness, clusters, clusters_among, opposes
from .features import ClauseFeatures, Index
from .grammar import COMPLAINTS, DIRECTIVES
from .score import REMEMBERED
from .word import is_usable

WORTH_PROPOSING = 0.3
"""The belief below which a cluster waits for more evidence. It is set for precision."""
PLAINLY_NEAR = 0.56
"""The closeness from which a saying joins a lesson that is already known."""
PROBABLY_A_REPEAT = 0.38
"""The closeness from which a new cluster is taken for another side of a known lesson, and is not proposed."""
JOINING_ODDS = -1.5
"""The log-odds below which a saying may help to found a lesson, but does not join one on closeness alone."""

_SAID_ONCE = 0.18
"""The belief in a lesson of one saying, which puts it below all that were repeated."""
_SAMPLES = 8


@dataclass(slots=True, eq=False)
class Lesson:
    sayings: list[Saying]
    """For a stored proposal the first is its wording, which has no notes, since nobody said it."""
    belief: float = 0.0
    stored: Proposal | None = None
    joined: list[Saying] = field(default_factory=list)
    """The sayings that this run added, or found said again."""

    @property
    def samples(self) -> list[ClauseFeatures]:
        """The few clauses with which others are compared."""
        return [saying.features for saying in self.sayings[:_SAMPLES]]

    @property
    def said(self) -> list[Saying]:
        return [saying for saying in self.sayings if saying.notes]


class LessonSorter:
    """One run's view of which saying belongs to which lesson."""

    def __init__(self, pool: Pool, proposals: Sequence[Proposal], weights: Mapping[str, float]) -> None:
        self._pool = pool
        self._weights = weights
        self._lessons: list[Lesson] = []
        self._owners: dict[int, Lesson] = {}
        self._quoted: set[str] = set()
        """The turns behind the lessons that this run has founded or added to."""
        self._passed_over: set[int] = set()
        """The rows of clusters that repeat a known lesson. Their variants need no second look."""
        self._samples = Index()
        self._lesson_of_sample: list[Lesson] = []
        self._register(_stored_lessons(proposals, pool))

    def sort(self, fresh: Sequence[Saying], routine_turns: Collection[str]) -> list[Lesson]:
        """The lessons that are new or have grown. The steps of a routine make no lesson."""
        for saying in fresh:
            if owner := self._owners.get(saying.row):
                owner.joined.append(saying)
                self._quoted |= saying.turns
        self._join([saying for saying in fresh if saying.row not in self._owners])
        loose = [saying for saying in fresh if saying.row not in self._owners]
        repeated = [cluster.weighed(self._weights) for cluster in clusters(self._pool, loose, set(self._owners))]
        likely = [each for each in repeated if each.belief >= WORTH_PROPOSING and _teaches(each, routine_turns)]
        for cluster in sorted([*likely, *filter(None, map(_alone, loose))], key=lambda cluster: -cluster.belief):
            self._found(cluster)
        for lesson in self._lessons:
            if lesson.joined and lesson.stored:
                lesson.belief = self._belief_of(lesson)
        return [lesson for lesson in self._lessons if lesson.joined]

    def _register(self, lessons: Sequence[Lesson]) -> None:
        self._lessons += lessons
        self._samples.extend([sample for lesson in lessons for sample in lesson.samples])
        self._lesson_of_sample += [lesson for lesson in lessons for _ in lesson.samples]
        for lesson in lessons:
            for saying in lesson.sayings:
                self._owners.setdefault(saying.row, lesson)

    def _adopt(self, lesson: Lesson, sayings: Sequence[Saying]) -> None:
        sayings = [saying for saying in sayings if not opposes(saying.features, lesson.samples)]
        lesson.sayings += sayings
        lesson.joined += sayings
        self._quoted.update(*(saying.turns for saying in sayings))
        self._owners |= {saying.row: lesson for saying in sayings}

    def _join(self, sayings: Sequence[Saying]) -> None:
        sayings = [saying for saying in sayings if saying.odds >= JOINING_ODDS]
        nearest = self._samples.nearest([saying.features for saying in sayings], 6, 0.55)
        for saying, rows in zip(sayings, nearest, strict=True):
            close, lesson = self._closest([saying.features], rows)
            if lesson and close >= PLAINLY_NEAR:
                self._adopt(lesson, [saying])

    def _closest(self, clauses: Sequence[ClauseFeatures], rows: Sequence[int]) -> tuple[float, Lesson | None]:
        """Of the lessons behind some rows of samples, the closest to the clauses that does not oppose them."""
        lessons = dict.fromkeys(self._lesson_of_sample[row] for row in rows)
        near = [(float(closeness(clauses, lesson.samples).mean()), lesson) for lesson in lessons]
        for close, lesson in sorted(near, key=lambda pair: -pair[0]):
            if 2 * sum(opposes(clause, lesson.samples) for clause in clauses) < len(clauses):
                return close, lesson
        return 0.0, None

    def _found(self, cluster: Cluster) -> None:
        """Make a lesson of the cluster, unless it repeats another lesson or only accompanies one."""
        rows = {saying.row for saying in cluster.sayings}
        if not rows.isdisjoint(self._owners) or len(rows & self._passed_over) > max(1, len(rows) / 2):
            return
        nearest = [row for rows in self._samples.nearest(cluster.clauses, 4, 0.3) for row in rows]
        close, known = self._closest(cluster.clauses, nearest)
        if known and _repeats(cluster, known, close):
            if close >= PLAINLY_NEAR or cluster.sayings[0].is_evaluation or (known.stored and len(known.said) == 1):
                self._adopt(known, cluster.sayings)
            self._passed_over |= rows
        elif not self._is_aside(cluster):
            lesson = Lesson(list(cluster.sayings), cluster.belief, joined=list(cluster.sayings))
            self._register([lesson])
            self._quoted.update(*(saying.turns for saying in cluster.sayings))
            self._gather(lesson)

    def _is_aside(self, cluster: Cluster) -> bool:
        """Whether it is the complaint or the reason that came with another lesson's order, in the same turns."""
        if any(map(_gives_an_order, cluster.clauses)):
            return False
        if cluster.sayings[0].is_evaluation and any(map(_names_a_fault, cluster.clauses)):
            return False
        return all(saying.turns <= self._quoted for saying in cluster.sayings)

    def _gather(self, lesson: Lesson) -> None:
        """Take in every loose saying that plainly says the same."""
        samples = lesson.samples
        rows = {row for rows in self._pool.index.nearest(samples[:3], 100, 0.55) for row in rows} - self._owners.keys()
        near = [each for row in sorted(rows) if (each := self._pool.sayings[row]).odds >= JOINING_ODDS]
        if near:
            close = closeness([saying.features for saying in near], samples) >= PLAINLY_NEAR
            self._adopt(lesson, list(compress(near, close)))

    def _belief_of(self, lesson: Lesson) -> float:
        """That of the best cluster among its sayings, as a first scan would have found it."""
        best = sorted(lesson.said, key=lambda saying: -saying.odds)[:12]
        found = (each for at in range(min(len(best), 4)) for each in clusters_among([*best[at:], *best[:at]]))
        return max([_SAID_ONCE, *(cluster.weighed(self._weights).belief for cluster in found)])


def _stored_lessons(proposals: Sequence[Proposal], pool: Pool) -> list[Lesson]:
    """Each proposal of a rule as a lesson, which its wording and its quotes stand for."""
    proposals = [each for each in proposals if each.evidence and each.action in ("add", "replace")]
    proposals = [each for each in proposals if each.kind != "skill"]
    texts = [[each.wordings[each.suggested], *{said.quote: None for said in each.evidence}] for each in proposals]
    pool.admit([text for group in texts for text in group], {})
    return [
        Lesson(list(dict.fromkeys(map(pool.saying, group))), proposal.belief, proposal)
        for proposal, group in zip(proposals, texts, strict=True)
    ]


def _teaches(cluster: Cluster, routine_turns: Collection[str]) -> bool:
    """Recurrence is not enough, since errands and symptoms recur too. One saying must plainly be a lesson."""
    turns = {turn for saying in cluster.sayings for turn in saying.turns}
    insists = any(clause.tone.is_standing_order or clause.tone.form in COMPLAINTS for clause in cluster.clauses)
    if 2 * sum(turn in routine_turns for turn in turns) >= len(turns):
        return insists
    teaching = sum(saying.is_evaluation or saying.features.tone.teaches for saying in cluster.sayings)
    return teaching >= (2 if any(clause.tone.is_task for clause in cluster.clauses) and not insists else 1)


def _gives_an_order(clause: ClauseFeatures) -> bool:
    return clause.tone.form in (*DIRECTIVES, "reminder", "foreign")


def _names_a_fault(clause: ClauseFeatures) -> bool:
    return clause.tone.form == "blame" or bool(clause.tone.cues & {"fault", "excess"})


def _repeats(cluster: Cluster, known: Lesson, close: float) -> bool:
    """Somewhat close is enough, except for deliberate orders that each name something of their own."""
    if close >= PLAINLY_NEAR:
        return True
    common = frozenset.intersection(*(clause.terms for clause in cluster.clauses)) - light_terms()
    if len(common) >= 2 and 2 * sum(common <= sample.terms for sample in known.samples) >= len(known.samples):
        return True
    own = common.difference(*(sample.terms for sample in known.samples))
    deliberate = 2 * sum(saying.odds >= 0 and _gives_an_order(saying.features) for saying in cluster.sayings)
    return close >= PROBABLY_A_REPEAT and not (own and deliberate > len(cluster.sayings))


def _alone(saying: Saying) -> Cluster | None:
    """A saying that needs no second: an evaluator's critique, or a standing order that can be used as it is."""
    remembered = any(note.score == REMEMBERED for note in saying.notes)
    unmistakable = remembered or (saying.odds >= 1 and _is_for_all_cases(saying))
    if not unmistakable and not any(note.critique.stands_alone for note in saying.notes):
        return None
    bonus = 0.05 * unmistakable + 0.03 * _gives_an_order(saying.features)
    return Cluster((saying,), {}, _SAID_ONCE + 0.01 * min(saying.odds, 4) + bonus)


def _is_for_all_cases(saying: Saying) -> bool:
    tone = saying.features.tone
    if not any(note.critique.strength == STANDING_ORDER for note in saying.notes) or not is_usable(tone):
        return False
    names_something = any(term not in light_terms() and not term.isdigit() for term in terms(tone.statement))
    general = tone.is_announced or tone.form == "foreign" or {"always", "never"} & set(words(tone.statement))
    return names_something and bool(general)
