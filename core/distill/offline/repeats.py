"""The indirect repeats of an order that stands alone.

Likeness is too weak a test for them, since a complaint seldom shares more than one word with the order that it bears
out. That word is enough when the order is sure to be a lesson and little else mentions it.
"""

from collections import Counter

from .choosing import subject_of
from .pool import Pool, Saying
from .senses import likeness

_NEIGHBOURS = 24
_FAINTLY_ALIKE = 0.25
_RARE = 3
"""A term that more of the neighbours hold names a topic of the work, not one lesson."""


def repeats_of(saying: Saying, pool: Pool) -> list[Saying]:
    """The sayings of other turns that name a rare thing which its order is about, and are no tasks."""
    sense = saying.sense
    (rows,) = pool.index.nearest([sense], _NEIGHBOURS, 0.15)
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
