"""Removing secrets from a text before it is stored, shown or sent.

Only what has the shape or the label of a secret is touched, so hashes, ids and paths stay as they are. Every pattern
runs in linear time: a repeat is bounded, or consumes what it has passed.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

MARK = "[redacted]"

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
# Every token holds a long run of these, and most texts hold none.
_WORD_BYTES = bytes(ord("w") if chr(code).isalnum() or chr(code) in "_-" else ord(" ") for code in range(256))
_LONG_WORD = b"w" * 15

_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----(?:BEGIN|END) )[\s\S])*+-----END [A-Z0-9 ]{0,50}-----|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,}+)*+)"
)

# These are matched against the text in lower case. Each starts with a literal, which `re` finds many times faster.
_URL_PASSWORD = r"://[^\s:/@]{0,128}+:(?P<secret>[^\s/]{1,256})@(?=[\w\[])"
_URL_TOKEN = r"://(?P<secret>[a-z0-9_-]{24,256}+)@(?=[\w\[])"
_CREDENTIAL = r"[ \t]{1,8}(?P<secret>[\w.~+/=-]{8,}+)"
_AUTHORIZATION = r"authorization[\"']?[:=] ?[\"']?(?:bearer|basic|token|bot|apikey)" + _CREDENTIAL
_COOKIE = r"cookie: ?(?P<secret>[\w.-]{1,64}=[^\r\n\"']{12,}+)"
_USER_FLAG = r" -(?:u|-user)[ =][\"']?[^\s:]{1,64}+:(?P<secret>(?!\d++\s)[^\s\"']{6,}+)"
_PASSWORD_FLAG = r"[^\n|;&]{0,120}? -p ?[\"']?(?P<secret>[^\s\"']{6,}+)"
_PROGRAMS = ("mysql", "sshpass", "docker login")
# A label that other words or markup part from its value, as in `the password for staging is` or `**Password:**`.
_LOOSE_PASSWORD = r"(?:[_ ]\w{1,16}){0,3}?(?:\W{0,3}?[:=>：は]| is)[\s*`\"']{0,8}+(?P<secret>[^\s\"'`<,;]{8,64}+)"
_PASSWORD_WORDS = ("password", "passwd", "pw", "passwort", "contraseña", "パスワード", "密码")
_LOOSE_KEY = r"s?(?![a-z])(?P<gap>[^\n]{0,40}?\s{0,8})(?<![\w+/-])(?P<secret>[a-z0-9_+/-]{24,512}+={0,2})"
_KEY_WORDS = ("key", "token", "secret", "credential", "auth", "sig", "signature", "_pat", "_dsn")
_BOT_TOKEN = r":(?<=\d{8}:)(?P<secret>aa[\w-]{30,40}+)"
_KEY_KINDS = ("api", "access", "secret", "private", "account", "signing", "encryption", "master", "license", "auth")
_LABELS = {
    "pass": r"pass(?:word|wd|phrase|(?<=[_-]pass))",
    "pwd": r"pwd(?<=[_;-]pwd)",
    "secret": r"secret(?:_key_base)?",
    "token": r"token",
    "credential": r"credentials?",
    "key": "key(?:" + "|".join(f"(?<={kind}key)|(?<={kind}[_ -]key)" for kind in _KEY_KINDS) + ")",
}
_ASSIGNED = (
    r"(?:\\?[\"'])?(?P<sign>[ \t]{0,4}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,4}| is | )"
    r"(?:(?P<quote>\\?[\"'`])(?P<quoted>[^\r\n]{1,512}?)(?P=quote)|(?P<secret>(?:[^\s\"'`&,;]|&(?!\w{1,40}=|&))++))"
)

# Stand-ins, variables, paths and code: `$TOKEN`, `<your key>`, `os.environ[`, `settings.api_key`, `get_token()`.
_NO_SECRET = (
    r"\$[{(]|\$(?:[A-Za-z_]+|[A-Z_][A-Z\d_]*)\W*$|%\w+%|%[a-z]\b|//|(?:Ui|I|ui|i)nt\d+(?:Array)?\W*$|[<{(\[]|[*x.…]+$|[~.]{0,2}/[a-z.]|/Users/|https?:|[A-Z]:\\"
    r"|[A-Z]+(?:_[A-Z0-9]+)+\W*$|[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+\d{0,2})+\W*$"
    r"|(?i:true|false|none|null|nil|undefined|str|string|required|optional)\W*$"
    r"|(?i:(?:base|argon|sha-?|pbkdf|utf-?|aes-?|oauth|md|ed|rsa-?)\d{1,5}(?:-?[a-z]{0,8}))\W*$"
)
_MIXED = r"[A-Za-z][^A-Za-z\d]*+\d|\d[^A-Za-z\d]*+[A-Za-z]"

_Judge = Callable[[re.Match[str], str, str], bool]
"""Whether a value is a secret, given the match, the value and the whole text in its own case."""

_compiled = cache(re.compile)  # on first need: most runs meet few of these patterns


def redact(text: str) -> str:
    """Put `[redacted]` in place of keys, tokens and passwords."""
    if "PRIVATE KEY" in text:
        text = _compiled(_PRIVATE_KEY).sub(MARK, text)
    labelled = _LABELLED
    if _LONG_WORD in text.encode(errors="replace").translate(_WORD_BYTES):
        labelled += _LONG_AND_LABELLED
        for prefix in _TOKENS:
            if prefix in text:
                text = _token_pattern(prefix).sub(MARK, text)
    lower = text.replace("İ", "I").lower()  # the one letter that would change length
    spans = [
        span for hint, pattern, judge in labelled if hint in lower for span in _secrets(text, lower, pattern, judge)
    ]
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MARK]
        done = max(done, end)
    return "".join((*pieces, text[done:]))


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


def _secrets(text: str, lower: str, pattern: str, is_secret: _Judge) -> Iterator[tuple[int, int]]:
    position = 0
    while found := _compiled(pattern).search(lower, position):
        start, end = found.span("secret" if found["secret"] else "quoted")
        value, position = text[start:end], found.end()
        if is_secret(found, value, text) and not _compiled(_NO_SECRET).match(value, 0, 256):
            yield start, end
        elif len(value) < 64:
            position = start  # in `token token=...`, what looked like a value is the next label


def _always(found: re.Match[str], value: str, text: str) -> bool:
    return True


def _is_random(found: re.Match[str], value: str, text: str) -> bool:
    """Unlike a word: it mixes letters and digits, or changes case again and again."""
    if _compiled(_MIXED).search(value):
        return True
    return len(value) >= 16 and len(re.findall("[a-z][A-Z]", value[:64])) >= 5


def _is_scrambled(found: re.Match[str], value: str, text: str) -> bool:
    """Both cases and digits, and unlike a name or a path it is not mostly made of words."""
    in_words = sum(map(len, _compiled("[a-z]{4,}").findall(value)))
    return 2 * in_words < len(value) and all(_compiled(kind).search(value) for kind in ("[a-z]", "[A-Z]", r"\d"))


def _is_opaque(found: re.Match[str], value: str, text: str) -> bool:
    """A hash looks like a key in hexadecimal, so that counts only if its label is right before it."""
    if _compiled("(?:0x)?[0-9a-f]{32,}").fullmatch(value):
        return not found["gap"].replace(" is ", "").strip(" \t\n:=\"'`*>")
    return _is_scrambled(found, value, text)


def _is_assigned(found: re.Match[str], value: str, text: str) -> bool:
    """The more the label and the sign look like prose or code, the more the value must look like a secret."""
    label, sign = text[found.start() : found.start("sign")].rstrip("\\\"'"), found["sign"]
    password, random = label[0] in "pP", _is_random(found, value, text)
    if sign in (" ", " is "):
        flag = text[max(0, found.start() - 40) : found.start()].rpartition(" ")[2].startswith("--")
        if sign == " " and not flag and (len(value) < (8 if password else 20) or not set(value).isdisjoint("/.=:")):
            return False
        return random and len(value) >= (6 if password else 12)
    if not random and value.rstrip(").").lower().endswith(label.lower()):
        return False  # `password=db_password`
    if password:
        setting = len(value) > 5 and value[-1] not in ".?)" and text[found.end() : found.end() + 1] in "\r\n"
        return bool(found["quoted"]) or sign == "=" or random or setting or (value.isdigit() and len(value) > 3)
    if (found["quoted"] and " " not in value) or (sign == "=" and label.isupper()):
        return len(value) >= 6 and not value.isdigit()
    return random and len(value) >= 8


# A word that must be in the text, the pattern, and the judge.
_LABELLED: tuple[tuple[str, str, _Judge], ...] = (
    ("@", _URL_PASSWORD, _always),
    ("@", _URL_TOKEN, _is_random),
    ("bearer", "bearer" + _CREDENTIAL, _is_random),
    ("authorization", _AUTHORIZATION, _always),
    ("cookie:", _COOKIE, _always),
    ("curl ", _USER_FLAG, _always),
    *((hint, label + _ASSIGNED, _is_assigned) for hint, label in _LABELS.items()),
    *((program, program + _PASSWORD_FLAG, _is_random) for program in _PROGRAMS),
    *((word, word + _LOOSE_PASSWORD, _is_scrambled) for word in _PASSWORD_WORDS),
)
_LONG_AND_LABELLED: tuple[tuple[str, str, _Judge], ...] = (
    *((word, word + _LOOSE_KEY, _is_opaque) for word in _KEY_WORDS),
    (":aa", _BOT_TOKEN, _is_scrambled),
)
