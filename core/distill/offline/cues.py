"""How a clause is said: the phrases of `cues.toml` that it holds, and a few marks of its shape."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from itertools import pairwise

from ...meaning.words import word_set

_TOKEN = re.compile(r"[^\W_]+|,")
_FILLERS = word_set(", ok okay and also but so then oh please pls hmm well yeah actually again btw hey um uh just plus")
_SHAPES = {
    "question": re.compile(r"[?？]"),
    "exclaims": re.compile(r"[!！]"),
    "shouts": re.compile(r"\b(?:NOT?|NEVER|ALWAYS|DON'?T|STOP|MUST|ONLY|ALL|ANY)\b|\b[A-Z]{2,} [A-Z]{2,} [A-Z]{2,}"),
    "code": re.compile(r"[`_/]|[a-z][A-Z]"),
    "number": re.compile(r"\d"),
    "of_a_kind": re.compile(  # "wrap errors with", not "wrap the errors with"
        r"^(?:[Pp]lease )?[A-Za-z]+ (?:(?!the|some|th[eo]se|my|our|more|two)[a-z]+ )?(?!this)[A-Za-z]+[^\Wsu]s "
        r"(?:with|as|in|using|by|under|at|to|through|\w+ly)\b"
        r"|^(?:[Pp]lease )?(?:[Rr]e(?:spond|ply)|[Aa]nswer|[Ww]rite|[Ii]ndent) (?:in|with|as|using) "
    ),
    "link": re.compile(r"https?:|\[Image"),
    "you_did": re.compile(r"\b[Yy]ou (?:just )?(?:(?!need)\w+ed|made|did|wrote|put|ran|broke|said)\b"),
    "third_person": re.compile(
        r"\b[Ii]t (?:should|needs|will|would|is|was|does)|^[Tt]he \w+ (?:\w+ )?(?:should|is|are)\b"
    ),
}
_UNSPACED = {
    "standing": "以后|今后|从现在|每次|今後|これから|毎回|앞으로",
    "always": "总是|始终|一律|必须|常に|必ず|항상",
    "never": "永远不|绝不|禁止|絶対|절대",
    "opens_absolute": "^(?:以后)?[，,]?(?:请|都)?(?:始终|一律|务必|永远|禁止|绝对不)|^以后[，,]?(?:请|都)"
    "|(?:必ず|常に|絶対).*(?:ください|て$|こと)|항상.*(?:해|줘|세요)",
    "opens_dont": "不要|别用|别再|不许|不能用|ないで|やめて|지 ?마",
    "contrast": "而不是|改用|ではなく|じゃなく|말고|대신",
    "told": "我说过|说了|记住|言った|말했",
    "custom": "我们用|我们使用|这个项目|このプロジェクト",
}
_UNSPACED_CUES = {name: re.compile(pattern) for name, pattern in _UNSPACED.items()}


@cache
def _phrases() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for name, phrases in tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8")).items():
        for phrase in phrases.split("|"):
            table.setdefault(phrase.strip(), []).append(name)
    return table


def cues_of(text: str) -> frozenset[str]:
    tokens = _TOKEN.findall(text.lower().replace("'", "").replace("’", ""))
    found = {name for name, pattern in _SHAPES.items() if pattern.search(text)}
    if not text.isascii():
        found.update(name for name, pattern in _UNSPACED_CUES.items() if pattern.search(text))
    pairs = [*map(" ".join, pairwise(tokens))]
    grams = [*tokens, *pairs, *map(" ".join, zip(pairs, tokens[2:], strict=False))]
    for at, token in enumerate(tokens):
        grams += [f"^ {token}", "^ " + " ".join(tokens[at : at + 2])]
        if token not in _FILLERS and tokens[at + 1 : at + 2] != [","]:
            break
    phrases = _phrases()
    return frozenset(found.union(*(phrases[gram] for gram in phrases.keys() & grams)))
