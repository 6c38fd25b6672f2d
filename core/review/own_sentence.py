"""Narrowing a replacement to the sentence that it is about, so that the rest of a hand-written paragraph stays."""

from collections.abc import Iterable

from ..markdown.escaping import comparable
from ..markdown.sentences import sentence_spans
from ..text.words import terms


def replaced_span(line: str, wording: str, quotes: Iterable[str], breaks: Iterable[int] = ()) -> tuple[int, int]:
    """Where in the line the wording goes: over the sentence most like it, and any next to that which it repeats.

    Likeness only suggests here. The reviewer sees the diff, and then sees it again before the write.
    """
    from rapidfuzz import fuzz  # slow to import, and a scan does without it

    spans = sentence_spans(line, breaks)
    if len(spans) < 2:
        return 0, len(line)
    sentences = [line[start:end] for start, end in spans]
    worded, quoted = set(terms(wording)), {term for quote in quotes for term in terms(quote)}

    def likeness(number: int) -> tuple[float, float]:
        own = set(terms(sentences[number]))
        shared = 2 * len(own & worded) + len(own & quoted)
        return shared / (len(own) + 2), fuzz.ratio(sentences[number], wording)

    said = comparable(wording)
    kept = [number for number, sentence in enumerate(sentences) if comparable(sentence) in said]
    if len(kept) == len(spans) - 1 and len(sentence_spans(wording)) >= len(spans):
        changed = next(number for number in range(len(spans)) if number not in kept)
        if likeness(changed)[0]:
            return 0, len(line)  # the wording is the whole line, with that sentence changed
    first = last = max(range(len(spans)), key=likeness)
    while first - 1 in kept:
        first -= 1
    while last + 1 in kept:
        last += 1
    return spans[first][0], spans[last][1]
