"""Sentence vectors from the static token embeddings that the wordllama package ships, and the nearest of many texts.

Its two data files are read directly, because importing the package is slow and configures logging for the whole
process. Importing this module loads numpy.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import CompiledTokenizer, Tokenizer

from ..errors import SaidonceError
from .words import content_words, is_unspaced, term_set

Vectors = NDArray[np.float32]

WIDTH = 256
_LONGEST_TEXT = 2000
_BATCH = 1000


def embed_content(texts: Sequence[str]) -> Vectors:
    """Vectors of what the texts are about, leaving out the words that only say how it was put."""
    return embed_words([content_words(text[:_LONGEST_TEXT]) for text in texts])


def embed_words(texts: Sequence[Sequence[str]]) -> Vectors:
    """One unit row for each list of words, or zeros for an empty one. Blind to word order, and so to negation."""
    rows = np.zeros((len(texts), WIDTH), np.float32)
    for start in range(0, len(texts), _BATCH):
        tokens = [[token for word in text for token in _tokens(word)] for text in texts[start : start + _BATCH]]
        distinct, places = np.unique(np.array([token for text in tokens for token in text], int), return_inverse=True)
        table = _weights()[distinct].astype(np.float32)
        end = 0
        for row, text in enumerate(tokens, start):
            end += len(text)
            rows[row] = table[places[end - len(text) : end]].sum(axis=0)
    return unit(rows)


def is_common(word: str) -> bool:
    """Whether a word in lower case takes at most two tokens. The vector of a rarer one mostly tells its spelling."""
    return len(_tokens(word)) <= 2


def unit(rows: Vectors) -> Vectors:
    scaled: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), np.float32(1e-9))
    return scaled


def nearest(texts: Sequence[str], others: Sequence[str], limit: int) -> Iterator[list[tuple[float, int]]]:
    """For each text, the scores and indexes of up to `limit` of the others, best first.

    A score runs up to 1. It is the mean of the vectors' cosine and the cosine of the two sets of terms.
    """
    if not texts or not others:
        yield from ([] for _ in texts)
        return
    other_vectors, other_terms = embed_content(others), [term_set(other) for other in others]
    vectors = other_vectors if texts is others else embed_content(texts)
    own_terms = other_terms if texts is others else [term_set(text) for text in texts]
    limit = min(limit, len(others))
    for start in range(0, len(texts), _BATCH):
        cosines = vectors[start : start + _BATCH] @ other_vectors.T
        closest = np.argpartition(cosines, -limit, axis=1)[:, -limit:].tolist()
        for own, row, indexes in zip(own_terms[start:], cosines, closest, strict=False):
            scores = ((min(1.0, (float(row[at]) + _overlap(own, other_terms[at])) / 2), at) for at in indexes)
            yield sorted(scores, key=lambda each: (-each[0], each[1]))


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / float((len(first) * len(second)) ** 0.5) if first and second else 0.0


@lru_cache(maxsize=200_000)
def _tokens(word: str) -> tuple[int, ...]:
    return tuple(_tokenizer().encode(word if is_unspaced(word) else f"▁{word}", add_special_tokens=False).ids)


@cache
def _tokenizer() -> CompiledTokenizer:
    tokenizer = Tokenizer.from_file(_shipped("tokenizers/l2_supercat_tokenizer_config.json"))
    tokenizer.normalizer = None  # it would mark the start of a word in scripts that have no words
    return tokenizer.compile()


@cache
def _weights() -> NDArray[np.float16]:
    with safe_open(_shipped(f"weights/l2_supercat_{WIDTH}.safetensors"), "numpy") as file:
        table: NDArray[np.float16] = file.get_tensor("embedding.weight")
    return table


def _shipped(name: str) -> Path:
    package = find_spec("wordllama")
    if package and package.origin and (path := Path(package.origin).parent / name).is_file():
        return path
    raise SaidonceError(f"The wordllama package, or its file {name}, is missing. Install saidonce again.")
