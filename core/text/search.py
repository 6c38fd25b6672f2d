"""Finding texts by their words, and by words that mean much the same.

A text scores for each word of the query that it holds in some form, and less for a word whose embedding is near.
Rare words count most. Only the vocabulary is embedded, so one remark in a long text is found as a short text is.
"""

import heapq
import math
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from .vectors import WIDTH, embed_words, is_common
from .words import STOP_WORDS, is_unspaced, stem, words

HAS_ALL = 2
"""Added to the score of a text that holds every word of the query. No other text scores as much."""
_MOST_EMBEDDED = 20_000
"""The commonest words are found by meaning. The rest, mostly names and numbers, are found as they are written."""
_MOST_ASKED = 24
"""Words of a query that count: the rarest."""
_NEIGHBOURS = 12
_NEAR = 0.4
_NEAR_IF_ODD = 0.65
"""The cosine from which another word stands in for one that is no word we know."""
_BY_MEANING = 0.8
_BY_SPELLING = 0.7
_BY_START = 0.85
_MOST_COMPLETIONS = 300
_LONGEST_PASSAGE = 300
_ACCENTS = re.compile("[\u0300-\u036f]")
_SENTENCE = re.compile(r"\S[^\n]*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Scores:
    by_row: NDArray[np.float32]
    """0 for no match."""
    words: dict[str, float]
    """The words that counted, each with its weight."""


class WordIndex:
    """Texts are numbered from 0, in the order in which they were added."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._rows: defaultdict[str, list[int]] = defaultdict(list)
        self._lengths: list[int] = []
        self._vocabulary: list[str] = []
        self._embedded: list[str] = []
        self._vectors = np.zeros((0, WIDTH), np.float32)
        self.extend(texts)

    def extend(self, texts: Iterable[str]) -> None:
        rows, known = self._rows, len(self._rows)
        for row, text in enumerate(texts, len(self._lengths)):
            distinct = dict.fromkeys(keys_of(text))
            self._lengths.append(len(distinct))
            for word in distinct:
                rows[word].append(row)
        self._brevity = (0.5 + np.array(self._lengths, np.float32) / 40) ** -0.5
        new = list(islice(rows, known, None))
        self._vocabulary = sorted(self._vocabulary + new)
        fitting = (word for word in new if word.isalpha() and len(word) > 1 and word not in STOP_WORDS)
        if chosen := heapq.nlargest(_MOST_EMBEDDED - len(self._embedded), fitting, lambda word: len(rows[word])):
            self._vectors = np.concatenate([self._vectors, embed_words([[word] for word in chosen])])
            self._embedded += chosen

    def scores(self, query: str, *, unfinished: bool = False) -> Scores:
        """With `unfinished`, the last word may be only the start of one."""
        size, typed = len(self._lengths), keys_of(query)
        last = typed[-1] if typed and unfinished else ""
        asked = list(dict.fromkeys([word for word in typed if word not in STOP_WORDS] or typed))
        if len(asked) > _MOST_ASKED:
            asked = sorted(asked, key=lambda word: len(self._rows.get(word, ())) or size)[:_MOST_ASKED]
        total, has_all = np.zeros(size, np.float32), np.full(size, bool(asked))
        weights: dict[str, float] = {}
        most = 1e-9
        for word, cosines in zip(asked, embed_words([[word] for word in asked]) @ self._vectors.T, strict=True):
            forms = self._near(word, cosines) | self._forms(word, unfinished=word == last)
            best = np.zeros(size, np.float32)
            for form in sorted(forms, key=forms.__getitem__):
                best[self._rows[form]] = forms[form]
            rarity = math.log(1 + size / (float(best.sum()) + 1))
            total += rarity * best
            most += rarity
            has_all &= best > _BY_MEANING
            weights |= {form: max(weights.get(form, 0), rarity * share) for form, share in forms.items()}
        return Scores(total / most * self._brevity + HAS_ALL * has_all.astype(np.float32), weights)

    def _near(self, word: str, cosines: NDArray[np.float32]) -> dict[str, float]:
        """The words of like meaning and, for a word that no text holds, those that are one typing error away."""
        if not word.isalpha() or word in STOP_WORDS:
            return {}
        odd = len(word) > 4 and word not in self._rows
        slips = process.extract(word, self._embedded, scorer=OSA.distance, score_cutoff=1) if odd else []
        near = np.flatnonzero(cosines >= (_NEAR if word in self._rows or is_common(word) else _NEAR_IF_ODD))
        nearest = near[np.argsort(-cosines[near])[:_NEIGHBOURS]]
        found = {self._embedded[at]: _BY_MEANING * min(float(cosines[at]), 0.99) for at in nearest}
        return found | {each: _BY_SPELLING for each, *_ in slips}

    def _forms(self, word: str, *, unfinished: bool) -> dict[str, float]:
        """The words with the same stem. A word that is unfinished, or has none, also matches those that it starts."""
        root = stem(word)
        start = root[:-1] if len(root) > 3 else root  # a stem's last letter may differ, as in `happi`
        alike = self._starting(start) if word.isalpha() and len(word) > 2 else []
        forms = {each: 0.95 for each in alike if stem(each) == root} | ({word: 1.0} if word in self._rows else {})
        if is_unspaced(word) and len(word) == 1:
            return {each: 1.0 for each in self._vocabulary if word in each}
        if unfinished or (not forms and len(word) > 2):
            return dict.fromkeys(self._starting(word), _BY_START) | forms
        return forms

    def _starting(self, start: str) -> list[str]:
        at = bisect_left(self._vocabulary, start)
        return list(takewhile(lambda word: word.startswith(start), self._vocabulary[at : at + _MOST_COMPLETIONS]))


def keys_of(text: str) -> list[str]:
    """The words as they are compared: in lower case, with no accents, and in pairs of letters where no spaces are."""
    if text.isascii():
        return [word.removesuffix("'s") for word in words(text)] if "'s" in text else words(text)
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))
    keys: list[str] = []
    for word in words(bare):
        if word.isascii() or not is_unspaced(word):
            keys.append(word.removesuffix("'s"))
        else:
            keys += (word[start : start + 2] for start in range(max(1, len(word) - 1)))
    return keys


def passages_of(text: str) -> list[str]:
    """Its sentences, word for word. A very long one comes in pieces."""
    passages = []
    for sentence in _SENTENCE.findall(text):
        start = 0
        while len(sentence) - start > _LONGEST_PASSAGE:
            space = sentence.rfind(" ", start + 1, start + _LONGEST_PASSAGE)
            end = space if space > 0 else start + _LONGEST_PASSAGE
            passages.append(sentence[start:end].strip())
            start = end
        passages.append(sentence[start:].strip())
    return [passage for passage in passages if passage]


def best_passage(passages: Sequence[str], weights: Mapping[str, float]) -> str:
    """The first of those that hold the most weight; empty if none holds any."""
    held = [sum(weights.get(word, 0) for word in set(keys_of(passage))) for passage in passages]
    return passages[held.index(max(held))] if any(held) else ""


def nearest_passage(text: str, about: str, otherwise: str) -> str:
    """The sentence of a text that has most to do with another text, unless none has more than `otherwise` has."""
    passages = [otherwise, *passages_of(text)]
    return best_passage(passages, WordIndex(passages).scores(about).words) or otherwise
