"""Removing secrets from a text before it is stored, shown or sent.

Only what has the shape or the label of a secret is touched, so hashes, ids and paths stay as they are. Every pattern
runs in linear time: a repeat is bounded, or consumes what it has passed.
"""

import re
from collections.abc import Callable
from functools import cache

MARK = "[redacted]"

# What a token starts with, and the pattern of the rest.
_TOKENS = {
    "sk-": r"(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|(?=[\w-]{0,40}[A-Z0-9])(?=[\w-]{0,40}[^\W_]{16})[\w-]{20,}",
    "k_live_": r"\w{16,}",
    "k_test_": r"\w{16,}",
    "whsec_": r"[\w+/=]{20,}",
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{20,}"),
    **dict.fromkeys(("glpat-", "glrt-", "gldt-", "GOCSPX-", "dckr_pat_", "tskey-", "sb_secret_"), r"[\w-]{18,}"),
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),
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
    "dapi": r"[0-9a-f]{32}\b",
    "pypi-": r"Ag[\w-]{30,}",
    "SG.": r"[\w-]{16,32}\.[\w-]{16,}",
    "hvs.": r"[\w-]{24,}",
    "ATATT": r"[\w=-]{30,}",
    "sntrys_": r"[\w+/=]{30,}",
    "AGE-SECRET-KEY-": r"\w{30,}",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+)+",
}

_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----(?:BEGIN|END) )[\s\S])*+-----END [A-Z0-9 ]{0,50}-----|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,}+)*+)"
)
_URL_PASSWORD = r"://[^\s:/@]{0,128}+:(?P<secret>[^\s/]{1,256})@(?=[\w\[])"
_URL_TOKEN = r"://(?P<secret>[A-Za-z0-9_-]{24,256}+)@(?=[\w\[])"
_HEADER = (
    r"(?i:\bbearer|\bauthorization[\"']?[:=] ?[\"']?(?:basic|token|bot|apikey))[ \t]{1,8}"
    r"(?P<secret>[\w.~+/=-]{8,}+)"
)
_COOKIE = r"(?i:\bcookie): ?(?P<secret>[\w.-]{1,64}=[^\r\n\"']{12,}+)"
_USER_FLAG = r"(?<= )(?:-u|--user)[ =][\"']?[^\s:]{1,64}+:(?P<secret>(?!\d++\s)[^\s\"']{6,}+)"
_LABELS = (
    r"(?i:pass(?:word|wd|phrase)|[_-](?:pass|pwd)|secret|token|credentials?"
    r"|(?:api|access|secret|private|account|signing|encryption|master|license|auth)[_ -]?key)"
)
_VALUE = r"(?:(?P<quote>\\?[\"'`])(?P<quoted>[^\r\n\"'`]{1,512}?)(?P=quote)|(?P<secret>[^\s\"'`&,;]++))"
_SIGN = r"[ \t]{0,4}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,4}| is | "
_ASSIGNMENT = rf"(?P<label>{_LABELS})(?:\\?[\"'])?(?P<sign>{_SIGN}){_VALUE}"

# Stand-ins, variables, paths and code: `$TOKEN`, `<your key>`, `os.environ[`, `settings.api_key`, `get_token()`.
_NO_SECRET = re.compile(
    r"\[redacted|\$[{(]|\$(?:[A-Za-z_]+|[A-Z_][A-Z\d_]*)\W*$|%\w+%|[<{(\[]|[*x.…]+$|[~.]{0,2}/[a-z.]|https?:|[A-Z]+(?:_[A-Z0-9]+)+\W*$"
    r"|[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+\d{0,2})+\W*$|(?i:true|false|none|null|nil|undefined|str|string)\W*$"
)
_MIXED = re.compile(r"[A-Za-z][^A-Za-z\d]*+\d|\d[^A-Za-z\d]*+[A-Za-z]")

_compiled = cache(re.compile)


def redact(text: str) -> str:
    """Put `[redacted]` in place of keys, tokens and passwords."""
    if "PRIVATE KEY" in text:
        text = _compiled(_PRIVATE_KEY).sub(MARK, text)
    for start in _TOKENS:
        if start in text:
            text = _token_pattern(start).sub(MARK, text)
    lower = text.lower()
    for hints, pattern, is_secret in _LABELLED:
        for hint in hints:
            if hint in lower:
                text = _replace(pattern, is_secret, text)
                break
    return text


@cache
def _token_pattern(start: str) -> re.Pattern[str]:
    lead = "[sr]" if start.startswith("k_") else ""
    return re.compile(rf"(?:(?<![\w-])|(?<=\\n)){lead}{re.escape(start)}(?:{_TOKENS[start]})", re.ASCII)


def _replace(pattern: str, is_secret: Callable[[re.Match[str], str], bool], text: str) -> str:
    pieces, done, position = [], 0, 0
    search = _compiled(pattern).search
    while found := search(text, position):
        group = "secret" if found["secret"] else "quoted"
        position = found.end()
        if not _NO_SECRET.match(found[group], 0, 256) and is_secret(found, found[group]):
            pieces += [text[done : found.start(group)], MARK]
            done = found.end(group)
        elif len(found[group]) < 256:
            position = found.start(group)  # in `secret token=...`, what looked like a value is the next label
    return "".join((*pieces, text[done:]))


def _always(found: re.Match[str], value: str) -> bool:
    return True


def _is_random(found: re.Match[str], value: str) -> bool:
    """Unlike a word: it mixes letters and digits, or changes case again and again."""
    return bool(_MIXED.search(value)) or (len(value) >= 16 and len(re.findall("[a-z][A-Z]", value[:64])) >= 5)


def _is_assigned(found: re.Match[str], value: str) -> bool:
    """The more the label and the sign look like prose or code, the more the value must look like a secret."""
    label, sign = found["label"], found["sign"]
    password = "pass" in label.lower() or "pwd" in label.lower()
    before = found.string[max(0, found.start() - 40) : found.start()].rpartition(" ")[2]
    if sign == " " and not before.startswith("--"):
        return len(value) >= (8 if password else 20) and _is_random(found, value) and not set(value) & set("/.=:")
    if sign in (" ", " is "):
        return len(value) >= (6 if password else 12) and _is_random(found, value)
    if value.rstrip(").").lower().endswith(label.lower().strip("_-")) and not _is_random(found, value):
        return False  # `password=db_password`
    if password:
        return bool(found["quoted"]) or sign == "=" or _is_random(found, value) or (value.isdigit() and len(value) > 3)
    if (found["quoted"] and " " not in value) or (sign == "=" and label.isupper()):
        return len(value) >= 6 and not value.isdigit()
    return len(value) >= 8 and _is_random(found, value)


_LABELLED = (
    (("@",), _URL_PASSWORD, _always),
    (("@",), _URL_TOKEN, _is_random),
    (("bearer", "authorization"), _HEADER, lambda found, value: found[0][0] in "aA" or _is_random(found, value)),
    (("cookie:",), _COOKIE, _always),
    (("curl ",), _USER_FLAG, _always),
    (("pass", "pwd", "secret", "token", "credential", "key"), _ASSIGNMENT, _is_assigned),
)
