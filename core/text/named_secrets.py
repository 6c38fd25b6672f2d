"""Finding the values that a text gives to names such as password, secret, token or key.

Every language and file format writes this as a name, a link and a value, so the three are read apart, and any name
works with any link. The surer the name and the link, the less the value has to look like a secret: `password = "cat"`
is one, and `the password is wrong` is not. Every repeat is bounded, so the time is linear in the text.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from string import ascii_letters, digits

from ahocorasick_rs import AhoCorasick

from .patterns import compiled

Span = tuple[int, int]


class Name(IntEnum):
    """How surely a name says that its value is secret."""

    PLAIN = 0
    AMBIGUOUS = 1
    """`key`, `pass`, `password_hint`: only a random-looking value counts."""
    SECRET = 2
    PASSWORD = 3
    """People choose these, so a plain word counts too."""


_PASSWORD = (
    "passw(?:or)?d|pass ?phrase|passcode|passwort|kennwort|contrase[ñn]a|senha|mot de passe|пароль|パスワード|密码"
)
_LABELS = {
    "password": f"{_PASSWORD}|identified by|requirepass",
    "short": "pass|pwd?",
    "secret": "securestring|secret|token|cred(?:ential)?s?|psk",
    "key": "key",
    "other": "auth(?:orization)?|salt",
}
_LABEL = "|".join(f"(?P<{kind}>{words})" for kind, words in _LABELS.items())
_ANY_LABEL = "|".join(_LABELS.values())
_STARTS = AhoCorasick([re.split(r".\?|[(\[]", words)[0] for words in _ANY_LABEL.split("|")])
"""Finds the plain letters with which each label starts, many times as fast as `_LABEL` could be searched for."""
_IN_A_NAME = f"{ascii_letters}{digits}_.-"
_KEY_KINDS = (
    r"(?:api|app|access|secret|priv|private|account|signing|encryption|master|licen[cs]e|auth|client|service|session"
    r"|subscription|shared|admin|deploy|consumer)[_ .-]?$"
)
_ABOUT_A_SECRET = (
    r"[_.-]?(?:file|path|dir|ur[il]|name|id|ref|len|length|count|size|type|field|env|var|ttl|expir|limit|label"
    r"|header|policy|min|max|usage|budget|endpoint|prefix|algorithm)"
)
_VARIANT = r"(?:[_.-]?(?:s|\d+|value|base|plain|stdin|prod(?:uction)?|staging|dev|test|live|old|new|confirm\w*))*"

_CLOSE = r"(?:\\{0,3}[\"'`”’]|[\])*_]){0,4}"
_TYPE = r"(?:\??: ?[&\w][\w.\[\]<>|?' ]{0,40}?| [Ss]tring|\[\d{0,4}\])(?=[ \t]{0,60}:?=(?!=))"
_LINK = (
    # `name: X` with `value: Y` after it, in YAML, JSON, XML, HCL or a command's flags
    rf"{_CLOSE}(?:(?P<pair>(?:</\w{{1,12}}>|[\s,;{{\\]|type ?= ?\w{{1,12}}){{1,80}}+"
    r"(?:<(?:value|string)>|(?:--)?\\?[\"']?(?:[Vv]alue|default|String)\\?[\"']?(?:[ \t]{0,20}[:=]|(?<=--value))))"
    rf"|(?:{_TYPE})?[ \t]{{0,80}}+(?P<assign>:[-=]|=>|[?+|]{{1,2}}=|=(?!=)|<-|:(?!:)|：|は)\**"
    r"|(?: [\w-]{1,20}=\"[^\"]{0,40}\"){0,3}(?P<tag>>)(?:<!\[CDATA\[)?(?=[^<>]{1,512}+(?:\]\]>)?</)"
    r"|[ \t]{0,80}+(?P<operator>[=!]==?|\|\|?|\?\?|->|→|[,(]|or\b)"
    r"|(?P<words>(?: [\w.@'-]{1,24}){0,3}?)(?P<prose> (?:is|was|to|as)(?: now)?\b:?| ?[:=]| [-–—](?= ))"
    r"|(?P<space>(?=[ \t])))"
    # a YAML block or the next line, then what wraps a literal: `SecretStr(`, `[`, `b"`
    r"(?:[ \t]{0,8}(?P<block>[|>][+-]?)?(?P<below>\r?\n))?[ \t]{0,80}+"
    r"(?:(?:(?:new )?[\w.:]{0,20}(?:Str|String|from|Some|Secret|Buffer|byte)\(|\[|[brfuLN@]"
    r"|(?:Field)?\(\s{0,80}+(?:default ?= ?)?)(?=[\"'])|!!str )?"
)
_QUOTED = (
    r"(?P<quote>\"\"\"|'''|\\{0,3}[\"'`])"
    r"(?P<value>(?:(?<=\w)''(?=\w)|(?!(?P=quote))(?:\\.|[^\r\n])){0,4096}+)(?P=quote)"
)
_CURLY = r"[“‘«](?P<value>[^\r\n”’»]{1,512}+)[”’»]"
_NEAR = 40
"""Characters on either side of a name in which to look when no link follows it."""
_JUDGED = 128
"""How much of a value without quotes is read to judge it."""
_NEXT_FIELD = r"\\[nr]|</|\]\]>|[\"'],|[,;&][A-Za-z_][A-Za-z_ ]{2,30}=|&&|\x1b"
_BARE = rf"[\"']?(?P<value>(?:(?!{_NEXT_FIELD})[^\s`]){{1,{_JUDGED}}}+)"

_STAND_IN = (
    r"\$\{.*|\$\(.*|\$(?:[A-Za-z_]+|[A-Z_][A-Z\d_]*|\d|env:\w+)|%\w+%|%\(?\w*\)?[a-z]|#?\{\{?[A-Za-z_. ]+\d?\}?\}?"
    r"|\{\{.*"
    r"|<[\w -]*>?|\[redacted.*|[*x.…•_-]+|\W{1,3}|(?:~|\.{1,2})?/[a-z.][\w.-]*(?:/[\w.-]*)*"
    r"|/(?:Users|home)/.*|[A-Z]:\\.*"
    r"|(?:https?|op|arn):.*|//.*|(?i:true|false|none|null|nil|undefined|required|optional|include|same-origin"
    r"|your[_ -][a-z_ -]+|(?:base|argon|sha-?|pbkdf|utf-?|aes-?|oauth|md|ed|rsa-?|[hr]s)\d{1,5}-?[a-z]{0,8})"
)
_CODE = (
    r"[!&*(]?(?:[A-Za-z_]+\d{0,2}(?:(?:\??\.|::|->)[A-Za-z_]+\d{0,2})+|[A-Z]+(?:_[A-Z\d]+)+)(?:[(\[!].*)?"
    r"|[A-Za-z_]+\d{0,2}[(\[<](?:[A-Za-z_\"'`$){[].*)?|[a-z_]+\(\d+\)?|(?:Ui|I|ui|i)nt\d+(?:Array)?"
    r"|(?i:str|string|text|bytes|bool|boolean|number|any|await|new|async|function|varchar)|[{(\[].{0,2}|\{\w+"
)
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"


def named_secrets(text: str, lower: str) -> Iterator[Span]:
    """Where the secret values are. `lower` is the text in lower case, of the same length, and fit to encode."""
    position = 0
    for place in sorted(start for _, start, _ in _STARTS.find_matches_as_indexes(lower, overlapping=True)):
        if place < position or not (label := compiled(_LABEL).match(lower, place)):
            continue
        name, start, position = _name_at(text, label)
        if name is Name.PLAIN:
            continue
        if name >= Name.SECRET:
            yield from _column_under(text, start, position)
        link = compiled(_LINK).match(text, position)
        if link and (span := _value_after(text, link, name, start, label[0])):
            yield span
            position = span[1]
        elif name >= Name.SECRET and not (link and is_stand_in(text[link.end() : link.end() + 12].lstrip("\"'"))):
            yield from _scrambled_near(text, start, position)


def is_stand_in(value: str) -> bool:
    """Whether this is a variable, a path or a mask such as `$TOKEN`, `<your key>` or `****`."""
    return compiled(_STAND_IN).fullmatch(value[:256]) is not None


def is_random(value: str) -> bool:
    """Unlike a word: it mixes letters with digits or symbols, or changes case again and again."""
    if compiled(r"[^\W\d_][\W_]*+\d|\d[\W_]*+[A-Za-z]|[A-Za-z][!@#$%^&*]++[A-Za-z]").search(value):
        return True
    return len(value) >= 16 and len(re.findall("[a-z][A-Z]", value[:64])) >= 5


def is_scrambled(value: str) -> bool:
    """Both cases and digits, and unlike a name or a path it is not mostly made of words."""
    in_words = sum(map(len, compiled("[a-z]{4,}").findall(value)))
    return 2 * in_words < len(value) and all(compiled(kind).search(value) for kind in ("[a-z]", "[A-Z]", r"\d"))


def _name_at(text: str, label: re.Match[str]) -> tuple[Name, int, int]:
    """The identifier that holds this label: how sure it is, its start and its end."""
    first, last = label.span()
    before, word, after = text[max(0, first - 48) : first], text[first:last], text[last : last + 48]
    head = before[len(before.rstrip(_IN_A_NAME)) :]
    tail = after[: len(after) - len(after.lstrip(_IN_A_NAME))].rstrip(".-")
    start, end = first - len(head), last + len(tail)
    if tail:
        if (tail[0].islower() and not compiled(_VARIANT).fullmatch(tail)) or compiled(_ANY_LABEL).search(tail.lower()):
            return Name.PLAIN, start, last
        if compiled(_ABOUT_A_SECRET).match(tail.lower()) or (label[0], tail.lower()) == ("token", "s"):
            return Name.PLAIN, start, end
    joined = head[-1:].isalpha() and not (word[0].isupper() and head[-1].islower())  # bypass, monkey
    if label["password"] or (label["short"] and head.strip("-") and (not joined or head.lower() in ("db", "pg"))):
        name = Name.PASSWORD
    elif label["secret"] or (label["key"] and compiled(_KEY_KINDS).search(before.lower())):
        name = Name.SECRET
    elif label["short"] and not joined and word != "PWD":
        name = Name.AMBIGUOUS if label[0] == "pass" else Name.PASSWORD
    else:
        return Name.PLAIN if joined or word == "PWD" else Name.AMBIGUOUS, start, end
    return name if compiled(_VARIANT).fullmatch(tail.lower()) else Name.AMBIGUOUS, start, end


def _value_after(text: str, link: re.Match[str], name: Name, name_start: int, label: str) -> Span | None:
    literal = compiled(_QUOTED).match(text, link.end()) or compiled(_CURLY).match(text, link.end())
    if not (found := literal or compiled(_BARE).match(text, link.end())):
        return None
    start, end = found.span("value")
    identifier = text[name_start : link.start()]
    lead = text[max(0, name_start - 80) : name_start].rpartition("\n")[2]
    if not literal:
        end = _bare_end(text, start, end, link, lead, identifier)
    value = text[start:end]
    flag = link["space"] is not None and (identifier.startswith("--") or lead.strip() in ("ENV", "setx", "set -x"))
    if link["pair"] or link["tag"] or link["block"] or flag or (link["assign"] and not link["below"]):
        ends_line = text[end : end + 1] in "\r\n"
        exact = bool(literal or link["pair"] or link["tag"] or link["block"]) or link[0].strip("\"'\\") in ("=", ":-")
        secret = _is_assigned_secret(name, value, identifier, exact, ends_line)
    else:
        secret = _is_mentioned_secret(name, value, link, bool(literal), identifier)
    if not (secret and value) or is_stand_in(value) or (not literal and compiled(_CODE).fullmatch(value[:256])):
        return None
    if not is_random(value) and (_is_variable(value) if literal is None else _is_caption(value, label)):
        return None  # `password=db_password`, `"password": "Enter your password"`
    if not literal and len(found["value"]) == _JUDGED:
        end = next(compiled(r"[^\s\"'`<]*").finditer(text, found.end())).end()
    return start, end


def _bare_end(text: str, start: int, end: int, link: re.Match[str], lead: str, identifier: str) -> int:
    """Where a value without quotes ends: before the punctuation of the sentence or the code that holds it."""
    if link["tag"]:
        return text.index("]]>" if link[0].endswith("CDATA[") and "]]>" in text[start : start + 520] else "<", start)
    if lead.endswith(("?", "&")) and (field := compiled(r"&\w+=").search(text, start, end)):
        return field.start()
    if lead.strip() in ("", "export") and identifier.isupper() and link[0] == "=" and start == link.end():
        end = next(compiled(r"(?:(?!\\n)[^\s\x1b]){0,512}+").finditer(text, start)).end()  # a line of an `.env` file
    alone = link["assign"] and not lead.strip(" \t-") and not (identifier.isupper() and link[0] == "=")
    if alone and (phrase := compiled(r"(?m)(?: [a-z]{3,20}){2,7}(?=\r?$)").match(text, end)):
        return phrase.end() if _is_passphrase(text[start : phrase.end()]) else end
    return start + len(text[start:end].rstrip(",;.)}]\"'\\") or text[start:end])


def _is_passphrase(words: str) -> bool:
    from .words import STOP_WORDS

    return STOP_WORDS.isdisjoint(words.lower().split())


def _is_variable(value: str) -> bool:
    """Whether a name for a secret is a whole word of it, as in `dbPassword`. `mypassword` is what people choose."""
    words = compiled("[A-Z]?[a-z]+|[A-Z]+").findall(value[:_JUDGED])
    return "-" not in value and any(
        compiled(f"(?:api|auth|access)?(?:{_ANY_LABEL})s?").fullmatch(each.lower()) for each in words
    )


def _is_caption(value: str, label: str) -> bool:
    """The name of a variable, or a form's wording about the secret."""
    return compiled(r"[A-Z]+(?:_[A-Z]+)+").fullmatch(value) is not None or (
        label in value.lower().split() and value[0].isupper()
    )


def _is_assigned_secret(name: Name, value: str, identifier: str, exact: bool, ends_line: bool) -> bool:
    """`exact` is for a link or quotes that prose does not use."""
    random = is_random(value)
    if name is Name.PASSWORD:
        return exact or random or (ends_line and len(value) > 5) or (value.isdigit() and len(value) > 3)
    if name is Name.SECRET:
        worded = exact or (ends_line and identifier.lower() not in ("token", "secret", "credentials"))
        return len(value) >= 6 and (random or (worded and not (value.isdigit() and len(value) < 10)))
    if compiled(_UUID).fullmatch(value):
        return identifier.isupper()
    if identifier.isupper() or identifier.lower() == "pass":
        return len(value) >= 8 and random and " " not in value
    words = sum(map(len, compiled("[A-Za-z][a-z]{3,}").findall(value)))
    return len(value) >= 10 and random and 2 * words < len(value) and " " not in value


def _is_mentioned_secret(name: Name, value: str, link: re.Match[str], quoted: bool, identifier: str) -> bool:
    """For links that prose and ordinary code use too, such as a comma, a space or `is`."""
    if not quoted and link["operator"] not in (None, "|", ",", "->", "→"):
        return False  # in code, what has no quotes is a variable
    if name is Name.AMBIGUOUS or " " in value:
        return len(value) >= 12 and " " not in value and not link["words"] and "/" not in value and is_scrambled(value)
    if link["words"] and not link["words"].startswith((" for", " of", " to", " on")):
        return len(value) >= 8 and is_scrambled(value)
    if quoted and name is Name.PASSWORD and "`" not in link.string[link.end() : link.end() + 1]:
        listed = link["operator"] == "," and not identifier.isupper()  # `["password", "email"]`
        return is_random(value) or (not listed and not link["below"] and len(value) > 3)
    if (
        quoted
        and identifier.rpartition(".")[2].isupper()
        and link["operator"] not in (None, "|")
        and not value.isupper()
    ):
        return len(value) >= 6  # the default for a variable of the environment
    loose = link["space"] is not None or link["below"] or link["operator"] == ","
    if loose and not quoted and not set(value).isdisjoint("/.=:"):
        return False
    shortest = (8 if loose else 6) if name is Name.PASSWORD else 20 if loose and not quoted else 10
    return len(value) >= shortest and is_random(value)


def _scrambled_near(text: str, start: int, end: int) -> Iterator[Span]:
    """For a syntax that `_LINK` does not know: the words beside a name that nobody would write but as a secret."""
    first, last = max(0, start - _NEAR), end + _NEAR
    for word in compiled(r"(?<![\w./\\@:#-])[A-Za-z\d][A-Za-z\d!#$%^*+@]{7,63}+(?![\w/(-]|[.:]\w)").finditer(
        text, first, last + 66
    ):
        between = text[min(end, word.end()) : max(start, word.start())]
        if word.start() > last or start <= word.start() < end or between.count("\n") > 1:
            continue
        runs = compiled(r"[A-Za-z]+|\d+|\W+").findall(word[0])
        if len(runs) > 3 and is_random(word[0]) and not compiled(r"(?:0x)?[\da-f]+|[\dA-F]+").fullmatch(word[0]):
            yield word.span()


def _column_under(text: str, start: int, end: int) -> Iterator[Span]:
    """The cells below a name that heads a column of a pasted table."""
    before = text[max(0, start - 200) : start].rpartition("\n")[2]
    after = text[end : end + 200].partition("\n")[0]
    mark = (before.rstrip(" ")[-1:] or after.lstrip(" ")[:1]) or " "
    cells = (before + text[start:end] + after).split(mark)
    if mark not in "|,;\t" or after.lstrip(" ")[:1] not in ("", "\r", mark) or max(map(len, map(str.split, cells))) > 2:
        return
    column, position = before.count(mark), end + len(after) + 1
    for row in text[position : position + 4096].split("\n"):
        fields = row.split(mark)
        if len(fields) != len(cells):
            return
        value = fields[column].strip(" \r`\"'")
        if is_random(value) and not is_stand_in(value):
            offset = position + sum(len(field) + 1 for field in fields[:column]) + fields[column].index(value)
            yield offset, offset + len(value)
        position += len(row) + 1
