"""Finding the sayings that teach one lesson.

Each promising saying grows a small, tight core among its neighbours. The cores that are most likely real are taken
first, and each then gathers the sayings that plainly say the same. Tight beats big: topics are loose, lessons are not.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress

import numpy as np

from ...model import Critique, Proposal
from ...text.polarity import opposed, stance
from ...text.vectors import Vectors
from ...text.words import terms, words
from ..protocol import Job, one_a_turn
from .features import LIGHT_TERMS, Index, Sense, likeness
from .pool import Pool, Saying
from .score import REMEMBERED, Features, probability, weigh
from .word import Worded, subject_of, word

ALIKE = 0.37
"""The least mean likeness of a member to the rest of a core."""
PLAINLY_ALIKE = 0.56
"""The likeness from which a saying joins a lesson that is already known."""
ODDS_SHARE = 0.07
"""What one unit of log-odds is worth, in likeness, when the next member is chosen."""

_SURE_ODDS = 1.2
"""Beyond this, a clause is no surer for holding more cues, and recurrence decides."""
_NEIGHBOURS = 24
_LARGEST_CORE = 6
_MOST_SEEDS = 1200
"""Only the best sayings of a run start a core, which keeps a first scan linear. Any saying may join one."""


@dataclass(frozen=True, slots=True)
class Core:
    sayings: tuple[Saying, ...]
    features: Features
    belief: float = 0.0

    @property
    def senses(self) -> list[Sense]:
        return [saying.sense for saying in self.sayings]


def cores(pool: Pool, seeds: Sequence[Saying], taken: set[int]) -> Iterator[Core]:
    """Every stage of the core that each seed grows, not yet weighed. Rows that are `taken` are left out."""
    seeds = sorted(seeds, key=lambda seed: -seed.odds - min(len(seed.notes), 3))[:_MOST_SEEDS]
    bias = ODDS_SHARE * np.minimum(pool.odds(), 1)
    bias[[saying.row for saying in pool.sayings if not saying.notes]] = -9
    bias[list(taken)] = -9
    seen: set[frozenset[int]] = set()
    for seed, rows in zip(seeds, pool.index.nearest([s.sense for s in seeds], _NEIGHBOURS, 0.2, bias), strict=True):
        for core in cores_among([seed, *(pool.sayings[row] for row in rows if row != seed.row)]):
            if (members := frozenset(saying.row for saying in core.sayings)) not in seen:
                seen.add(members)
                yield core


def cores_among(near: Sequence[Saying]) -> Iterator[Core]:
    """Every stage of the core that the first saying grows among the rest."""
    senses = [saying.sense for saying in near]
    alike = likeness(senses, senses)
    for members in _grow(near, alike):
        if len(members) > 1 or near[0].recurs:
            sayings = tuple(near[member] for member in members)
            yield Core(sayings, features_of(sayings, alike[members][:, members]))


def _grow(near: Sequence[Saying], alike: Vectors) -> Iterator[list[int]]:
    members = [0]
    turns = near[0].turns
    merit = ODDS_SHARE * np.minimum([saying.odds for saying in near], 1)
    merit[0] = -9
    yield [0]
    while len(members) < _LARGEST_CORE:
        mean = alike[members].mean(axis=0)
        standing = np.where(mean >= ALIKE, mean + merit, -9)
        best = int(standing.argmax())
        if standing[best] < 0:
            return
        merit[best] = -9
        said_in = near[best].turns
        if not said_in <= turns and not any(near[best].sense.opposes(near[member].sense) for member in members):
            members = [*members, best]
            turns |= said_in
            yield members


def features_of(sayings: Sequence[Saying], alike: Vectors) -> Features:
    size = len(sayings)
    critiques = [note.critique for saying in sayings for note in saying.notes[:3]]
    odds = [min(saying.odds, _SURE_ODDS) for saying in sayings]
    spread = Counter(term for saying in sayings for term in saying.sense.terms - LIGHT_TERMS)
    cohesion = float(alike.sum() - alike.trace()) / (size * (size - 1)) if size > 1 else 1
    return {
        "bias": 1.0,
        "mean_odds": sum(odds) / size,
        "best_odds": max(odds),
        "likeness": 4 * min(0.8, cohesion) - 2,
        "shared_terms": min(3, sum(count >= max(min(2, size), 0.6 * size) for count in spread.values())),
        "only_twice": len({critique.turn for critique in critiques}) <= 2,
        "tasks": sum(saying.sense.manner.is_task for saying in sayings) / size,
        "orders": sum(saying.sense.order is not None for saying in sayings) / size,
        "about_manner": sum(saying.sense.kinship.is_about_manner for saying in sayings) / size,
    }


def weighed(core: Core, weights: Mapping[str, float]) -> Core:
    return Core(core.sayings, core.features, probability(weigh(core.features, weights)))


def closeness(senses: Sequence[Sense], members: Sequence[Sense]) -> Vectors:
    """How like a group each sense is: the mean of its likeness to the nearest member and to them all."""
    alike = likeness(senses, members)
    close: Vectors = (alike.max(axis=1) + alike.mean(axis=1)) / 2
    return close


def opposes(sense: Sense, members: Sequence[Sense]) -> bool:
    """One member is enough if there are few: a proposal never holds an order and its opposite."""
    return 4 * sum(sense.opposes(member) for member in members) >= len(members)


def evidence_of(sayings: Sequence[Saying], known: Sequence[Critique] = ()) -> tuple[Critique, ...]:
    """One critique a turn, oldest first. The known ones are kept, and then the most telling."""
    telling = sorted(sayings, key=lambda saying: -saying.odds)
    return one_a_turn((*known, *(critique for saying in telling for critique in saying.critiques)))


# The indirect repeats of an order that stands alone.
#
# Likeness is too weak a test for them, since a complaint seldom shares more than one word with the order that it bears
# out. That word is enough when the order is sure to be a lesson and little else mentions it.

_NEIGHBOURS_REPEATS = 24
_FAINTLY_ALIKE = 0.25
_RARE = 3
"""A term that more of the neighbours hold names a topic of the work, not one lesson."""


def repeats_of(saying: Saying, pool: Pool) -> list[Saying]:
    """The sayings of other turns that name a rare thing which its order is about, and are no tasks."""
    sense = saying.sense
    (rows,) = pool.index.nearest([sense], _NEIGHBOURS_REPEATS, 0.15)
    near = [each for row in rows if not (each := pool.sayings[row]).turns <= saying.turns]
    if not near or sense.order is None:
        return []
    spread = Counter(term for each in near for term in each.sense.terms)
    rare = {term for term in subject_of(sense.order) if spread[term] <= _RARE}
    return [
        each
        for each, alike in zip(near, likeness([sense], [each.sense for each in near])[0], strict=True)
        if alike >= _FAINTLY_ALIKE and rare & each.sense.terms
        if not each.sense.manner.is_task and not each.sense.opposes(sense)
    ]


# Sorting new sayings into lessons: those that proposals already hold, and new ones.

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
