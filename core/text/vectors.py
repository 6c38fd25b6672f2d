"""Sentence vectors from the static token embeddings that the wordllama package ships.

Its two files are read directly. Importing the package is slow, configures logging for the whole process, and ties us
to one version of `tokenizers`.
"""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import SaidonceError
from .words import is_unspaced, words

Vectors = NDArray[np.float32]

WIDTH = 256
_LONGEST_TEXT = 2000
_BATCH = 1000


def embed(texts: Sequence[str]) -> Vectors:
    """One unit row a text, or zeros for a text with no words. Blind to word order, and so to polarity."""
    return embed_words([words(text[:_LONGEST_TEXT]) for text in texts])


def embed_words(texts: Sequence[Sequence[str]]) -> Vectors:
    """The same for texts that are already split, so that a caller can leave words out."""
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
    """Whether a word in lower case is common enough to have a token of its own."""
    return f"▁{word}" in _tokenizer()[0]


def unit(rows: Vectors) -> Vectors:
    scaled: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), np.float32(1e-9))
    return scaled


@lru_cache(maxsize=200_000)
def _tokens(word: str) -> tuple[int, ...]:
    """Byte-pair encoding of one word. A character outside the vocabulary falls back to its bytes."""
    vocabulary, ranks = _tokenizer()
    pieces = list(word) if is_unspaced(word) else ["▁", *word]
    while merges := [(ranks[pair], at) for at, pair in enumerate(map(" ".join, pairwise(pieces))) if pair in ranks]:
        _, at = min(merges)
        pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
    known = ([piece] if piece in vocabulary else [f"<0x{byte:02X}>" for byte in piece.encode()] for piece in pieces)
    return tuple(vocabulary[piece] for group in known for piece in group)


@cache
def _tokenizer() -> tuple[dict[str, int], dict[str, int]]:
    model = json.loads(_shipped("tokenizers/l2_supercat_tokenizer_config.json").read_bytes())["model"]
    return model["vocab"], {pair: rank for rank, pair in enumerate(model["merges"])}


@cache
def _weights() -> NDArray[np.float16]:
    """A safetensors file is the length of a header, the header, and here a single table."""
    path = _shipped(f"weights/l2_supercat_{WIDTH}.safetensors")
    with path.open("rb") as file:
        header = int.from_bytes(file.read(8), "little")
    return np.asarray(np.memmap(path, np.dtype("<f2"), "r", offset=8 + header)).reshape(-1, WIDTH)


def _shipped(name: str) -> Path:
    package = find_spec("wordllama")
    if package and package.origin and (path := Path(package.origin).parent / name).is_file():
        return path
    raise SaidonceError(f"The wordllama package, or its file {name}, is missing. Install saidonce again.")
