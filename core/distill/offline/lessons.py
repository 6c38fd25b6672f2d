"""Sorting new sayings into lessons: those that proposals already hold, and new ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress

from ...meaning import opposed, stance
from ...meaning.words import terms, words
from ...model import Proposal
from ..protocol import Job
from .grouping import PLAINLY_ALIKE, Core, closeness, cores, cores_among, opposes, weighed
from .noting import REMEMBERED
from .pool import Pool, Saying
from .repeats import repeats_of
from .senses import LIGHT_TERMS, Index, Sense
from .wording import Worded, word

WORTH_PROPOSING = 0.18
"""The belief below which a group waits for more evidence."""
WORTH_EDITING = 0.36
"""The same, for a group whose best wording would need an edit."""
A_DOUBLE = 0.38
"""The closeness from which a new group is taken for another side of a lesson that is already known."""
JOINING_ODDS = -1.5
"""The log-odds below which a saying may help to found a lesson, but does not join one on likeness alone."""

_FACES = 8
"""How many of its sayings stand for a lesson."""
_PLENTY = 16
"""With this many proposals waiting, the bar doubles."""


@dataclass(slots=True, eq=False)
class Lesson:
    sayings: list[Saying]
    belief: float = 0.0
    stored: Proposal | None = None
    joined: list[Saying] = field(default_factory=list)
    """The sayings that this run added, or found said again."""

    @property
    def faces(self) -> list[Sense]:
        return [saying.sense for saying in self.sayings[:_FACES]]

    @property
    def said(self) -> list[Saying]:
        """Without a stored proposal's wording, which stands for the lesson but which nobody said."""
        return [saying for saying in self.sayings if saying.notes]

    def worded(self) -> Worded | None:
        said = self.said
        return word([saying.sense for saying in said], insist=any(saying.is_handed_in for saying in said))

    def rule(self) -> str:
        """The wording that is or would be suggested, or "" if there is none."""
        source = self.stored or self.worded()
        return source.wordings[source.suggested] if source else ""


class Sorter:
    """One run's view of which saying belongs to which lesson."""

    def __init__(self, pool: Pool, job: Job, weights: Mapping[str, float]) -> None:
        self._pool = pool
        self._weights = weights
        self._waiting = sum(each.occurrences > 1 and each.id not in job.decided for each in job.proposals)
        self._lessons: list[Lesson] = []
        self._owners: dict[int, Lesson] = {}
        self._quoted: set[str] = set()
        """The turns behind the lessons that this run has founded or added to."""
        self._doubles: set[int] = set()
        """The rows of cores that were passed over as doubles. Their variants need no second look."""
        self._faces = Index()
        self._face_of: list[Lesson] = []
        self._register(_lessons_of(job.proposals, pool))

    def sort(self, fresh: Sequence[Saying]) -> list[Lesson]:
        """The lessons that are new or have grown."""
        for saying in fresh:
            if owner := self._owners.get(saying.row):
                owner.joined.append(saying)
                self._quoted |= saying.turns
        self._join([saying for saying in fresh if saying.row not in self._owners])
        loose = [saying for saying in fresh if saying.row not in self._owners]
        candidates = [weighed(core, self._weights) for core in cores(self._pool, loose, set(self._owners))]
        for core in sorted(candidates, key=lambda core: -core.belief):
            if core.belief >= WORTH_PROPOSING * (2 if self._waiting >= _PLENTY else 1):
                self._waiting += self._found(core)
        for core in sorted(filter(None, map(_alone, loose)), key=lambda core: -core.belief):
            self._found(core)
        self._bear_out(loose)
        self._merge()
        for lesson in self._lessons:
            if lesson.joined and lesson.stored:
                lesson.belief = self._belief_of(lesson)
        return [lesson for lesson in self._lessons if lesson.joined]

    def _register(self, lessons: Sequence[Lesson]) -> None:
        self._lessons += lessons
        self._faces.extend([face for lesson in lessons for face in lesson.faces])
        self._face_of += [lesson for lesson in lessons for _ in lesson.faces]
        for lesson in lessons:
            for saying in lesson.sayings:
                self._owners.setdefault(saying.row, lesson)

    def _adopt(self, lesson: Lesson, sayings: Sequence[Saying]) -> None:
        lesson.sayings += sayings
        lesson.joined += sayings
        self._quoted.update(*(saying.turns for saying in sayings))
        self._owners |= {saying.row: lesson for saying in sayings}

    def _join(self, sayings: Sequence[Saying]) -> None:
        sayings = [saying for saying in sayings if saying.odds >= JOINING_ODDS]
        for saying, rows in zip(sayings, self._faces.nearest([s.sense for s in sayings], 6, 0.55), strict=True):
            close, lesson = self._closest([saying.sense], rows)
            if lesson and close >= PLAINLY_ALIKE:
                self._adopt(lesson, [saying])

    def _closest(self, senses: Sequence[Sense], rows: Sequence[int]) -> tuple[float, Lesson | None]:
        """Of the lessons behind some faces, the closest to the senses that does not oppose them."""
        near = [(float(closeness(senses, each.faces).mean()), each) for each in {self._face_of[row]: 0 for row in rows}]
        for close, lesson in sorted(near, key=lambda pair: -pair[0]):
            if 2 * sum(opposes(sense, lesson.faces) for sense in senses) < len(senses):
                return close, lesson
        return 0.0, None

    def _found(self, core: Core) -> bool:
        """Make a lesson of the core, unless it is a task, a double of another lesson, or cannot be worded."""
        if any(saying.row in self._owners for saying in core.sayings):
            return False
        if sum(saying.row in self._doubles for saying in core.sayings) > max(1, len(core.sayings) / 2):
            return False
        handed_in = core.sayings[0].is_handed_in
        if not handed_in and all(sense.manner.is_task for sense in core.senses):
            return False
        rows = [row for rows in self._faces.nearest(core.senses, 4, 0.3) for row in rows]
        close, twin = self._closest(core.senses, rows)
        if twin and _is_double(core, twin, close):
            if close >= PLAINLY_ALIKE or handed_in or _theme_of(core.senses) == _theme_of(twin.faces) >= 0:
                self._adopt(twin, [saying for saying in core.sayings if not opposes(saying.sense, twin.faces)])
            self._doubles.update(saying.row for saying in core.sayings)
            return False
        lesson = Lesson(list(core.sayings), core.belief, joined=list(core.sayings))
        if self._is_aside(core) or not (worded := lesson.worded()):
            return False
        if worded.is_rough and core.belief < WORTH_EDITING and not any(map(_alone, core.sayings)):
            return False
        self._register([lesson])
        self._quoted.update(*(saying.turns for saying in core.sayings))
        self._gather(lesson)
        return True

    def _bear_out(self, fresh: Sequence[Saying]) -> None:
        """Give each order that was said once its indirect repeats, if the fresh sayings can have changed them."""
        touched = {term for saying in fresh for term in saying.sense.terms} - LIGHT_TERMS
        for lesson in self._lessons:
            said = lesson.said
            if len(said) == 1 and not said[0].is_handed_in and said[0].sense.terms & touched and _alone(said[0]):
                self._adopt(lesson, [each for each in repeats_of(said[0], self._pool) if each.row not in self._owners])

    def _merge(self) -> None:
        """A new lesson whose wording comes out like an earlier one's is more evidence for that one."""
        kept: list[tuple[str, Lesson]] = []
        for lesson in self._lessons:
            stored, rule = lesson.stored, lesson.rule()
            same = None if stored else next((each for other, each in kept if _say_the_same(rule, other)), None)
            if same:
                self._adopt(same, [saying for saying in lesson.sayings if not opposes(saying.sense, same.faces)])
            else:
                kept.append((rule, lesson))
        self._lessons = [lesson for _, lesson in kept]

    def _is_aside(self, core: Core) -> bool:
        """Whether it is the complaint or the reason that came with another lesson's order, in the same turns."""
        if any(_gives_an_order(sense) for sense in core.senses):
            return False
        own_point = any(sense.theme >= 0 or sense.manner.cues & {"fault", "excess"} for sense in core.senses)
        if own_point and core.sayings[0].is_handed_in:
            return False
        return all(saying.turns <= self._quoted for saying in core.sayings)

    def _gather(self, lesson: Lesson) -> None:
        """Take in every loose saying that plainly says the same."""
        faces = lesson.faces
        rows = {row for rows in self._pool.index.nearest(faces[:3], 100, 0.55) for row in rows} - self._owners.keys()
        near = [each for row in sorted(rows) if (each := self._pool.sayings[row]).odds >= JOINING_ODDS]
        if near:
            close = compress(near, closeness([saying.sense for saying in near], faces) >= PLAINLY_ALIKE)
            self._adopt(lesson, [saying for saying in close if not opposes(saying.sense, faces)])

    def _belief_of(self, lesson: Lesson) -> float:
        """That of the best core among its sayings, as a first scan would have found it."""
        best = sorted(lesson.said, key=lambda saying: -saying.odds)[:12]
        found = (core for at in range(min(len(best), 4)) for core in cores_among([*best[at:], *best[:at]]))
        return max([WORTH_PROPOSING, *(weighed(core, self._weights).belief for core in found)])


def _lessons_of(proposals: Sequence[Proposal], pool: Pool) -> list[Lesson]:
    """Each proposal of a rule as a lesson, which its wording and its quotes stand for."""
    proposals = [each for each in proposals if each.evidence and each.action in ("add", "replace")]
    texts = [[each.wordings[each.suggested], *{said.quote: None for said in each.evidence}] for each in proposals]
    pool.admit([text for group in texts for text in group], {})
    return [
        Lesson(list(dict.fromkeys(map(pool.saying, group))), proposal.belief, proposal)
        for proposal, group in zip(proposals, texts, strict=True)
    ]


def _gives_an_order(sense: Sense) -> bool:
    return sense.manner.form == "foreign" or (sense.order is not None and sense.order.form not in ("fact", "blame"))


def _theme_of(senses: Sequence[Sense]) -> int:
    """The theme that half of them name, or -1."""
    theme, count = Counter(sense.theme for sense in senses).most_common(1)[0]
    return theme if 2 * count >= len(senses) else -1


def _is_double(core: Core, twin: Lesson, close: float) -> bool:
    """Somewhat alike is enough, except for deliberate orders that each name something of their own."""
    if close >= PLAINLY_ALIKE:
        return True
    common = frozenset.intersection(*(sense.terms for sense in core.senses)) - LIGHT_TERMS
    if len(common) >= 2 and 2 * sum(common <= face.terms for face in twin.faces) >= len(twin.faces):
        return True
    own = common.difference(*(face.terms for face in twin.faces))
    deliberate = 2 * sum(saying.odds >= 0 and _gives_an_order(saying.sense) for saying in core.sayings)
    return close >= A_DOUBLE and not (own and deliberate > len(core.sayings))


def _say_the_same(rule: str, other: str) -> bool:
    """Whether two wordings take one side with the same terms, but for one that is no number or name."""
    own, theirs = _gist(rule), _gist(other)
    if not (own <= theirs or theirs <= own) or len(own ^ theirs) > (len(own & theirs) >= 2):
        return False
    plain = all(term.isalpha() and term.capitalize() not in f"{rule[1:]} {other[1:]}" for term in own ^ theirs)
    return (
        bool(own) and plain and bool(stance(rule).unwanted) == bool(stance(other).unwanted) and not opposed(rule, other)
    )


@lru_cache(maxsize=5_000)
def _gist(rule: str) -> frozenset[str]:
    return frozenset(terms(rule)) - LIGHT_TERMS


def _is_whole(saying: Saying) -> bool:
    """With no second saying to bear it out, the order itself must name something and be the general part."""
    order = saying.sense.order
    if order is None:
        return saying.sense.manner.form == "foreign"
    named = [term for term in terms(order.text) if term not in LIGHT_TERMS and not term.isdigit()]
    manner = saying.sense.manner
    is_norm = manner.is_norm and len(named) > (order.form == "norm")  # a statement names a subject and its due
    general = manner.is_announced or is_norm or {"always", "never"} & set(words(order.text))
    return bool(named) and (bool(general) or any(note.score == REMEMBERED for note in saying.notes))


def _alone(saying: Saying) -> Core | None:
    """A saying that needs no second: an evaluator's critique, an unmistakable standing order or a norm."""
    is_clear = saying.odds >= 1 and _is_whole(saying)
    standing = is_clear and any(note.critique.strength == 2 for note in saying.notes)
    if not standing and not (is_clear and saying.sense.manner.is_norm) and not saying.is_handed_in:
        return None
    bonus = 0.05 * standing + 0.03 * _gives_an_order(saying.sense)
    return Core((saying,), {}, WORTH_PROPOSING + 0.01 * min(saying.odds, 4) + bonus)
