"""Removing secrets from a text before it is stored, shown or sent.

A secret is known by its shape (`ghp_...`), by its place (in a URL or a header), or by the name that it is given
(`named_secrets`). Hashes, ids and paths stay as they are. Every pattern runs in linear time: a repeat is bounded, or
consumes what it has passed.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any, TypeVar, cast

from ahocorasick_rs import AhoCorasick

from .named_secrets import Span, is_random, is_scrambled, is_stand_in, named_secrets
from .patterns import compiled

MARK = "[redacted]"
T = TypeVar("T")

_WORDED = frozenset({"text", "before", "quote", "task", "a", "b", "c", "why", "how", "section", "reason"})
"""The fields of our records that hold words, as against ids, paths and times."""

# What a token starts with, and the pattern of the rest.
_TOKENS = {
    "sk-": (
        r"(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|(?=[\w-]{0,40}[A-Z0-9])(?=[\w-]{0,40}[^\W_]{16})[\w-]{20,}|[a-z]{32,}"
    ),
    **dict.fromkeys(("sk_live_", "sk_test_", "rk_live_", "rk_test_"), r"\w{16,}"),
    "whsec_": r"[\w+/=]{20,}",
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{20,}"),
    **dict.fromkeys(("glpat-", "glrt-", "gldt-", "GOCSPX-", "dckr_pat_", "tskey-", "sb_secret_"), r"[\w-]{18,}"),
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}\b(?:[\s,:]{1,4}[A-Za-z0-9/+]{40}\b)?"),  # and its secret half
    "AIza": r"[\w-]{30,}",
    "ya29.": r"[\w.-]{20,}",
    "xox": r"[abeprs]-[\w-]{10,}",
    "xapp-": r"\d-[\w-]{10,}",
    "hooks.slack.com/": r"(?:services|workflows|triggers)/[\w/]{20,}",
    "discord.com/api/webhooks/": r"\d+/[\w-]{20,}",
    **dict.fromkeys(
        ("hf_", "npm_", "gsk_", "xai-", "pplx-", "r8_", "dop_v1_", "shpat_", "shpss_", "sbp_", "lin_api_", "ntn_"),
        r"[A-Za-z0-9]{30,}",
    ),
    **dict.fromkeys(("dapi", "SK", "key-"), r"[0-9a-f]{32}\b"),
    "pypi-": r"Ag[\w-]{30,}",
    "SG.": r"[\w-]{16,32}\.[\w-]{16,}",
    "hvs.": r"[\w-]{24,}",
    "ATATT": r"[\w=-]{30,}",
    "sntrys_": r"[\w+/=]{30,}",
    "AGE-SECRET-KEY-": r"\w{30,}",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+)+",
}
_PREFIXES = AhoCorasick(_TOKENS)
# Every token holds a long run of these, and most texts hold none.
_WORD_BYTES = bytes(ord("w") if chr(code).isalnum() or chr(code) in "_-" else ord(" ") for code in range(256))
_LONG_WORD = b"w" * 15

_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----(?:BEGIN|END) )[\s\S])*+-----END [A-Z0-9 ]{0,50}-----|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,}+)*+)"
)

# These are matched against the text in lower case. Each starts with a literal, which `re` finds many times faster.
_URL_PASSWORD = r"://[^\s:/]{0,128}+:(?!\d{1,5}[/?#])(?P<secret>(?:(?!://)[^\s\"'`]){1,256})@(?=[\w\[])"
_URL_TOKEN = r"://(?P<secret>[a-z0-9_-]{24,256}+)@(?=[\w\[])"
_CREDENTIAL = r"[ \t]{1,8}(?P<secret>[\w.~+/=-]{8,}+)"
_AUTHORIZATION = r"authorization[\"']?[:=] ?[\"']?(?:bearer|basic|token|bot|apikey)" + _CREDENTIAL
_COOKIE = r"cookie: ?(?P<secret>[\w.-]{1,64}=[^\r\n\"']{12,}+)"
_USER_FLAG = r" -(?:u|-user)[ =][\"']?[^\s:]{1,64}+:(?P<secret>(?!\d++\s)[^\s\"']{6,}+)"
_PASSWORD_FLAG = r"[^\n|;&]{0,120}? -p ?[\"']?(?P<secret>[^\s\"']{6,}+)"
_LOGIN_PAIR = r"auth ?=? ?\(+[\"'][^\"'\n]{1,64}[\"'], ?[\"'](?P<secret>[^\"'\n]{1,128})"
_LOGIN_IN_DSN = r"(?:jdbc:oracle:\w{1,8}:\w{1,64}/|:(?=[^\s:]{1,128}@tcp\())(?P<secret>[^\s\"']{1,128})@"
_REDIS_FLAG = r"redis-cli[^\n|;&]{0,120}? -a [\"']?(?P<secret>[^\s\"']{6,}+)"
_VALUE_FIRST = (
    r"value[\"']?[:=] ?[\"']?(?P<secret>[^\s\"']{4,256}+)[\"']?[,\s]{1,40}+[\"']?(?:name|key)[\"']?[:=] ?[\"']?"
    r"[\w.-]{0,40}(?:password|secret|token|(?:api|secret|access)_?key)\b"
)
_PROGRAMS = ("mysql", "mariadb", "sshpass", "docker login", "mongo", "sqlcmd")
_LOOSE_KEY = r"s?(?![a-z])(?P<gap>[^\n]{0,40}?\s{0,8})(?<![\w+/-])(?P<secret>[a-z0-9_+/-]{24,512}+={0,2})"
_KEY_WORDS = ("key", "token", "secret", "credential", "auth", "sig", "signature", "_pat", "_dsn")
_BOT_TOKEN = r":(?<=\d{8}:)(?P<secret>aa[\w-]{30,40}+)"

_Judge = Callable[[re.Match[str], str], bool]
"""Whether a value is a secret, given the match and the value in its own case."""


def redact(text: str) -> str:
    """Put `[redacted]` in place of keys, tokens and passwords."""
    if "PRIVATE KEY" in text:
        text = compiled(_PRIVATE_KEY).sub(MARK, text)
    encoded = text.encode(errors="replace")  # a lone surrogate cannot be searched
    plain, has_long_word = encoded.decode(), _LONG_WORD in encoded.translate(_WORD_BYTES)
    if has_long_word and (prefixes := _PREFIXES.find_matches_as_strings(plain, overlapping=True)):
        for prefix in filter(set(prefixes).__contains__, _TOKENS):
            text = _token_pattern(prefix).sub(MARK, text)
        plain = text.encode(errors="replace").decode()
    lower = plain.replace("İ", "I").lower()  # the one letter that would change length
    spans = list(named_secrets(text.replace("\xa0", " "), lower))
    if hints := set(_HINTS.find_matches_as_strings(lower, overlapping=True)):
        for hint, pattern, judge in _LABELLED + _LONG_AND_LABELLED if has_long_word else _LABELLED:
            if hint in hints:
                spans += _secrets(text, lower, pattern, judge)
    if not spans:
        return text
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MARK]
        done = max(done, end)
    return "".join((*pieces, text[done:]))


def redact_record(record: T) -> T:
    """A record, or a tuple of them, with all the words in it and in its parts redacted."""
    value: Any = record
    if isinstance(value, tuple):
        value = tuple(map(redact_record, value))
    elif is_dataclass(value) and not isinstance(value, type):
        old = {each.name: getattr(value, each.name) for each in fields(value)}
        worded = {name for name in _WORDED & old.keys() if isinstance(old[name], str)}
        new = {name: redact(each) if name in worded else redact_record(each) for name, each in old.items()}
        value = value if new == old else replace(value, **new)
    return cast(T, value)


def redact_end(text: str, length: int) -> str:
    """Redact at least the last `length` characters, and drop the lines before them."""
    start = 0 if "PRIVATE KEY" in text else text.rfind("\n", 0, max(0, len(text) - length)) + 1
    return redact(text[start:])


@cache
def _token_pattern(prefix: str) -> re.Pattern[str]:
    literal = re.escape(prefix)
    # It starts a word, or follows a spelt-out line end, a colour code or a URL's escape.
    after = "|".join(rf"(?<={before}{literal})" for before in (r"\\n", r"[\d\[]m", r"%\w\w"))
    return re.compile(rf"{literal}(?:(?<![A-Za-z0-9-]{literal})|{after})(?:{_TOKENS[prefix]})", re.ASCII)


def _secrets(text: str, lower: str, pattern: str, is_secret: _Judge) -> Iterator[Span]:
    position = 0
    while found := compiled(pattern).search(lower, position):
        start, end = found.span("secret")
        value, position = text[start:end], found.end()
        if is_secret(found, value) and not is_stand_in(value):
            yield start, end
        elif len(value) < 64:
            position = start  # what looked like a value may hold the next label


def _always(found: re.Match[str], value: str) -> bool:
    return True


def _is_random(found: re.Match[str], value: str) -> bool:
    return is_random(value) and not compiled("[A-Z]+(?:_[A-Z0-9]+)+").fullmatch(value)


def _is_opaque(found: re.Match[str], value: str) -> bool:
    """A hash looks like a key in hexadecimal, so that counts only if its label is right before it."""
    if compiled("(?:0x)?[0-9a-f]{32,}").fullmatch(value):
        return not found["gap"].replace(" is ", "").strip(" \t\n:=\"'`*>")
    return is_scrambled(value)


# A word that must be in the text, the pattern, and the judge.
_LABELLED: tuple[tuple[str, str, _Judge], ...] = (
    ("@", _URL_PASSWORD, _always),
    ("@", _URL_TOKEN, _is_random),
    ("bearer", "bearer" + _CREDENTIAL, _is_random),
    ("authorization", _AUTHORIZATION, _always),
    ("cookie:", _COOKIE, _always),
    ("auth", _LOGIN_PAIR, _always),
    ("@tcp(", _LOGIN_IN_DSN, _always),
    ("jdbc:", _LOGIN_IN_DSN, _always),
    ("redis-cli", _REDIS_FLAG, _always),
    ("value", _VALUE_FIRST, _is_random),
    ("curl ", _USER_FLAG, _always),
    *((program, program + _PASSWORD_FLAG, _is_random) for program in _PROGRAMS),
)
_LONG_AND_LABELLED: tuple[tuple[str, str, _Judge], ...] = (
    *((word, word + _LOOSE_KEY, _is_opaque) for word in _KEY_WORDS),
    (":aa", _BOT_TOKEN, _is_random),
)
_HINTS = AhoCorasick({hint for hint, _, _ in _LABELLED + _LONG_AND_LABELLED})
