"""Splitting a text into words, and into terms: the stems of the words that carry its content."""

import re
import threading
from functools import cache, lru_cache

from Stemmer import Stemmer

from .patterns import compiled

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which spaces do not mark words: Thai, kana, Han and Hangul."""

_WORD = rf"[{UNSPACED}]+|[^\W_{UNSPACED}]{{1,40}}(?:'[a-z]{{1,2}}\b)?"
_UNSPACED = f"[{UNSPACED}]"
_ANY_AS_A_TYPE = re.compile(r"`any`|\bany types?\b|\b(?:as|use|using) any(?:[,.!;]|$| (?:in|as|here|again)\b)")
_IRREGULAR = {
    "ran": "run", "wrote": "write", "written": "write", "made": "make", "built": "build", "broke": "break",
    "broken": "break", "kept": "keep", "left": "leave", "sent": "send", "threw": "throw", "forgot": "forget",
    "documentation": "doc", "repository": "repo", "configuration": "config", "directory": "folder", "dir": "folder",
    "deps": "dependency", "prs": "pr", "db": "database", "msg": "message", "master": "main",
    "virtualenv": "venv",
}  # fmt: skip


def word_set(text: str) -> frozenset[str]:
    """A word list written as running text."""
    return frozenset(text.split())


STOP_WORDS = word_set(
    """
    a about actually after again ah all already also always am an and another any anymore anything are aren't arent as
    at avoid back be because been before being both but by can can't cannot cant could couldn't did didn't didnt do does
    doesn't doesnt doing don't done dont each either else etc even ever every for from get gets getting go going got had
    has hasn't have haven't having he her here hey him his hmm how i i'd i'll i'm i've if im in instead into is isn't
    isnt it it's its just let let's lets like may maybe me might much must my need needed needs never no nope nor not
    now of off oh ok okay on once one only onto or other our ours out over please pls quite rather really remember said
    same shall she should shouldn't shouldnt so some something still stop such sure than thank thanks that that's thats
    the their them then there there's these they they're thing things this those though through to told too u until up
    ugh us use used uses using very via want wanted wants was wasn't way we we'll we're we've well were weren't what
    what's when whenever where whether which while who why will with without won't would wouldn't yeah yes yet you
    you'd you'll you're you've your
    """
)

FOREIGN_STOP_WORDS = word_set(
    """
    el los las una unos que por para con del al pero como más esto este esta eso está aquí siempre nunca favor usa usar
    uma não sim você voce isso isto mas nos nas dos das com foi são sempre também já ao ou em de da na se por vez deve
    der das und nicht ist ein eine einen mit für auf den dem zu bitte immer nie wir ich du sie auch statt von kein keine
    le la les des une et est pas pour dans avec sur nous vous tu ne ce cette qui toujours jamais il che di non sono
    и в не на с что это по для а но как мы ты вы я всегда никогда пожалуйста вместо
    """
)
"""Function words of Spanish, Portuguese, German, French, Italian and Russian that English does not use."""
_AMBIGUOUS = word_set("a as do me no use so an in am was also will on or i u")
_NO_CONTENT = STOP_WORDS | FOREIGN_STOP_WORDS

_stemmer = Stemmer("english", maxCacheSize=0)
_stemming = threading.Lock()  # the stemmer keeps its working state in itself


def words(text: str) -> list[str]:
    """Lower-case words in order. A run of an unspaced script is one word."""
    return compiled(_WORD).findall(text.lower().replace("’", "'"))


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(_IRREGULAR.get(word, word).encode(errors="replace")).decode())


def is_unspaced(text: str) -> bool:
    return compiled(_UNSPACED).search(text) is not None


def is_english(text: str) -> bool:
    """A guess from the script and the function words. A text with no sign of another language counts as English."""
    said = words(text)
    foreign = sum(word in FOREIGN_STOP_WORDS or not word.isascii() for word in said)
    english = sum(word in STOP_WORDS and word not in _AMBIGUOUS for word in said)
    return english >= foreign or 5 * foreign < len(said) - 1


def content_words(text: str) -> list[str]:
    found = [word for word in words(text) if word not in _NO_CONTENT]
    return [*found, "any"] if "any" in text and _ANY_AS_A_TYPE.search(text) else found


@lru_cache(maxsize=20_000)
def term_set(text: str) -> frozenset[str]:
    """The distinct terms of a text. They are cached, because lines of memory are compared again and again."""
    return frozenset(terms(text))


def terms(text: str) -> tuple[str, ...]:
    """Stemmed content words in order, with repeats. An unspaced script gives overlapping pairs of characters."""
    found: list[str] = []
    for word in content_words(text):
        if word.isascii() or not is_unspaced(word):
            found.append(stem(word))
        else:
            found.extend(word[start : start + 2] for start in range(max(1, len(word) - 1)))
    return tuple(found)


@cache
def light_terms() -> frozenset[str]:
    """Terms that turn up in a remark to an agent whatever its subject is."""
    return frozenset(
        terms(
            """make add fix change update create code file first work run check ensure new look try see put keep take
            give think know good right wrong time next last proper properly correct follow seem start set show tell say
            come stuff bit lot more less many better ahead current possible repo project codebase goes everything"""
        )
    )
