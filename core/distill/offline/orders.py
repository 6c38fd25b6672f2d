"""Rewriting what someone said as an order that could stand in a memory file.

Each pattern names one way of putting a wish. What none of them fits, or what still leans on the conversation
afterwards, gives no order: a missing wording is better than a broken one.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ...meaning.words import STOP_WORDS, terms, word_set, words
from .tidy import impersonal, stands_alone, trim
from .verbs import VERBS, base_of

Form = Literal["plain", "order", "ban", "blame", "reminder", "norm", "fact"]
"""How it was put. `plain` is a bare imperative, which may as well be a task; `blame` and `reminder` are complaints."""


@dataclass(frozen=True, slots=True)
class Order:
    text: str
    """A sentence, or "" if the form was recognised and the rest cannot stand alone."""
    form: Form


_AGENT = r"(?:you|u|(?:the |this )?(?:agent|assistant|model|response|answer|reply|solution|output|submission|patch))"
_DOER = rf"(?:(?:{_AGENT}|we) )"
_STILL = r"(?:(?:still|always|also|even|ever|again|constantly|often) )*"
_PREPOSITION = r"(?:in|into|on|onto|to|from|with|under|at|as|via|through|for|inside|against)"
_SETTING = re.compile(
    r"((?:when|whenever|before|after|if|for|in|while|(?:every|each|any|next) time) [^,]{3,80}?)"
    r"(?:, (?:then )?| (?=(?:always|never|please|don't|do not|make sure)\b))(.+)",
    re.IGNORECASE,
)
_OF_THE_MIND = word_set("know think see understand care worry mind remember recall believe get feel love agree seem")
_NOT_A_SUBJECT = STOP_WORDS - {"all", "the", "a", "an", "every", "each", "any", "our", "only", "no", "anything"}


def _do(rest: str) -> str:
    """The rest as an imperative, if it starts with a verb in any form."""
    adverb, word, tail = re.fullmatch(r"((?:(?:always|only|first|\w{4,}ly) )*)(\S*)(.*)", rest, re.I).groups()  # type: ignore[union-attr]
    if word.lower() in ("never", "not", "don't"):
        return _never(tail.strip()) if word.lower() == "never" else _dont(tail.strip())
    verb = base_of(word) if adverb.lower() != "apply " else ""
    if not verb:
        return ""
    if verb != word.lower():
        tail = re.sub(r"\b(and|or) (\w+(?:ing|ed))\b(?= \w)", lambda m: f"{m[1]} {base_of(m[2]) or m[2]}", tail)
    return f"{adverb.lower()}{verb}{tail}"


def _dont(rest: str) -> str:
    order = _do(rest)
    return order and f"do not {order}"


def _surely_dont(rest: str) -> str:
    """After "don't" comes a verb, known or not. "Don't know" is the speaker's own doing."""
    first = (words(rest) or ["know"])[0]
    if first in _OF_THE_MIND:
        return ""
    return _dont(rest) or ("" if first in STOP_WORDS else f"do not {rest}")


def _never(rest: str) -> str:
    order = _do(rest)
    return order and f"never {order}"


def _always(rest: str) -> str:
    order = _do(rest)
    return order if not order or order.startswith(("always", "never", "do not")) else f"always {order}"


def _undo(rest: str) -> str:
    """What was done wrongly, as an order: "edited A, not B" becomes "edit B, not A"."""
    order = _do(rest)
    if not order or order.startswith(("be ", "do ", "get ", "go ", "try ", "say ", "work", "think ", "look ")):
        return ""
    contrast = re.fullmatch(r"(\S+) (.+?)(?:,? (?:and |but )?not|,? instead of|,? rather than) (.+)", order)
    if not contrast:
        return f"do not {order}"
    verb, wrong, right = contrast.groups()
    if right.split()[0].endswith("ing") and (better := _do(right)):
        return f"{better}; do not {verb} {wrong}"
    if verb != "use" and (place := re.fullmatch(rf"(.*?)\b({_PREPOSITION}) ((?:(?! {_PREPOSITION} ).)+)", wrong)):
        right = right if re.match(rf"{_PREPOSITION} ", right) else f"{place[2]} {right}"
        return f"{verb} {place[1]}{right}, not {place[2]} {place[3]}"
    return f"{verb} {right}, not {wrong}"


def _with(frame: str) -> Callable[[str], str]:
    """An order made by putting a noun phrase in a frame."""

    def fill(rest: str) -> str:
        first = (words(rest) or ["to"])[0]
        clause = re.search(r"\b(?:is|are|was|should|will|to be|to have)\b", rest)
        return "" if clause or first in _NOT_A_SUBJECT else frame.format(re.sub(r"^any ", "", rest))

    return fill


def _naming(rest: str) -> str:
    names = re.fullmatch(r'"?([^,"]{1,30}?)"?,? (?:not|never) (?:an? )?"?([^,"]{1,30})"?', rest)
    return f'say "{names[1]}", not "{names[2]}"' if names else ""


def _as_said(rest: str) -> str:
    first = (words(rest) or ["it"])[0]
    return "" if first in _NOT_A_SUBJECT else rest


def _imperative(rest: str) -> str:
    """Only a verb in its plain form starts an order, and "test fails" or "build is broken" starts none."""
    first, second, *_ = [*rest.lower().split(), "", ""]
    noun = re.match(
        r"\S+ (?:\S+ )?(?:is|are|was|were|has|should|must|needs?|fails?|failed|still|looks?|seems?|does|doesn't|isn't)\b",
        rest,
    )
    opens = first in VERBS or (second in VERBS and (first in ("only", "first") or first.endswith("ly")))
    return _do(rest) if opens and second and not (noun and second not in STOP_WORDS) else ""


_PATTERNS: list[tuple[Form, str, Callable[[str], str]]] = [
    ("order", r"(?:don't|do not|never) (?:ever )?forget to |(?:stop|you keep) forgetting to |remember to ", _always),
    ("order", r"(?:always )?(?:mak(?:e|ing) sure|be sure|ensure|be careful|try)(?: to| that you| you| we| and)(?: to)? ", _do),
    ("order", r"(?:always )?(?:make|making|be) sure (?:that )?", lambda rest: _as_said(rest) and f"make sure that {rest}"),
    ("ban", rf"{_DOER}?(?:(?:should|must|can) )?never(?: ever)? (?!mind)(?=\S+(?<!ed)(?<!ran) )", _never),
    ("ban", r"(?:we|i) (?:don't|do not|never) want (?:you )?to |(?:there's |there is )?no need to |(?:(?:can|could) we|let's|try) not (?:to )?", _dont),
    ("ban", r"(?:(?:we|i) )?(?:don't|do not|never) (?:want|need|like) (?!to |you )|i hate |no need for |no more |(?:stop|enough) with (?:the )?", _with("avoid {}")),
    ("ban", rf"{_DOER}?(?:should not|shouldn't|must not|mustn't|can't|cannot|(?:don't|do not) (?:need|have) to) (?:be |have |ever )?", _dont),
    ("ban", r"(?:you're|you are) not (?:allowed|supposed) to |(?:we )?(?:don't|do not) (?:ever )?(?:keep (?=\w+ing ))?", _surely_dont),
    ("ban", r"(?:(?:can|could|will|would) you (?:please )?)?(?:stop|quit|avoid|refrain from) (?=\S+ing\b)", _dont),
    ("ban", r"avoid ", _with("avoid {}")),
    ("order", r"(?:(?:i|we)(?:'d| would)? )?(?:always |much |strongly )?prefer (?!to |that |you |if |it )", _with("prefer {}")),
    ("order", r"(?:i|we)(?:'d| would)? (?:prefer|rather)(?: to| that you| if you| you| we)? ", _do),
    ("order", rf"{_DOER}?(?:(?:should|must|need to|have to|want to) )?always (?!forget)", _always),
    ("order", r"i(?:'ve| have)? (?:already |only )?(?:told|asked|want|wanted|need|expect) you (?:before |already )?(?:to |(?=not |never ))", lambda rest: _do(re.sub(r"^(not|never) to ", r"\1 ", rest))),
    ("order", rf"{_DOER}?(?:should|must|needs? to|ha(?:ve|s) to|ought to|(?:are|were) supposed to) (?:also |have |be (?=\w+ing))*|you're supposed to ", _do),
    ("reminder", rf"(?:{_AGENT} )?{_STILL}(?:forg[eo]ts? to|fail(?:ed|s) to|neglect(?:ed|s) to|(?:did|does)(?:n't| not)) {_STILL}", _always),
    ("reminder", rf"{_AGENT}(?: {_STILL}(?:never|haven't|have not|aren't|are not)|'re {_STILL}not) ", _always),
    ("reminder", rf"why (?:(?:did|do|are|have)n't (?:you|we)|(?:did|do|are|have) (?:you|we) not|not) {_STILL}|(?:did|have) you {_STILL}", _always),
    ("reminder", r"you (?:forgot|left out|omitted) (?!to |about )", _with("always include {}")),
    ("reminder", rf"(?:{_AGENT} )?(?:lacks|lacked|omits|omitted|is missing|missing|has no|had no) |the (?:\w+ ){{1,2}}(?:lacks|omits) ", _with("always include {}")),
    ("blame", rf"why (?:did|do|are|would|have|were) (?:you|u) {_STILL}(?:keep )?|{_AGENT} {_STILL}(?:keeps?|kept) (?=\w+ing)", _undo),
    ("blame", rf"(?:you're|you are|you seem to be) {_STILL}(?=\w+ing )|(?:{_AGENT}|you've) {_STILL}(?=(?:\S+(?:ed|[^s]s)|ran|wrote|rewrote|put|made|left|broke) )", _undo),
    ("order", r"(?:this|the|our) (?:repo|repository|project|codebase|team) (?=uses )|we(?:'re| are) (?=using )", _do),
    ("order", r"we(?:'re| are) on |this is an? (?=\S+ (?:repo|project|workspace|monorepo)$)", lambda rest: f"use {rest.split()[0]}" if rest.count(" ") < 2 else ""),
    ("order", r"(?:we call (?:them|it|these|those|that)|(?:it's|it is|they're|they are) called) (?:an? )?", _naming),
    ("order", r"we (?=only |use |keep |call |store |put |write |run |name |follow |deploy |pin |squash |rebase |indent |log )", _do),
    ("plain", r"(?:can|could|would|will) (?:you|we) (?:please )?|let's |we want to |i want to ", _do),
    ("plain", r"", _imperative),
    ("order", r"(?:it's |it is |it should be )?(?=(?:\S+ ){0,2}\S+,? (?:not|instead of|rather than) \S+(?: \S+){0,2}$)", _with("use {}")),
    ("ban", r"no (?!\w+ (?:yet|needed|found)|idea|problem|worries|luck|change|error|on\b)(?=\S+(?: \S+)?(?:$|,| in | on ))", _with("avoid {}")),
    ("norm", r"(?=(?:\S+ ){1,7}(?:should|shouldn't|must|mustn't|needs? to|ha(?:s|ve) to|always|never|belongs?|go(?:es)? (?:in|under|at))\b)", _as_said),
    ("fact", r"(?=(?:\S+ ){1,5}(?:is|are|lives?|uses?|runs?|means|stands for|requires?|expects?|returns|takes|stores|holds|accepts|listens|deploys|comes? from) \S+)", _as_said),
]  # fmt: skip
_COMPILED = [(form, re.compile(pattern, re.IGNORECASE), rewrite) for form, pattern, rewrite in _PATTERNS]
_REPORTED = re.compile(
    r"(?:how many times (?:do|must|have) i (?:have to |need to )?(?:tell|told|say|said)(?: you| it| this)?(?: that| to)?"
    r"|(?:you|that|this|wrong)\b[^:]{0,40}(?=: )"
    r"|i(?:'ve| have)? (?:already )?(?:said|told you|meant)(?: this| before| already| that)*(?! (?:to|not|never) ))[,:]? ",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"\b(?:too|still|wrong|broken|bad|fine|good|great|missing|incorrect|unclear|vague|confusing|ok|okay|fix|problem|issue)\b"
    r"|\b(?:is|are)(?: not|n't)? (?!stored|\w+ed (?:in|by|as|from|under|with))\w+(?:ing|ed)\b|n't\b|\b(?:is|are) not\b"
)
"""Signs that a statement reports today's trouble, not a lasting fact."""
_ACRONYM = re.compile(r"(?<= )(?<!gh )(pr|api|ui|cli|json|yaml|sql|url|css|html|utc|tdd)(s?)(?=[ ,;]|$)")
_RULE_FILE = re.compile(
    r"(?:(?:did you |use |read |see )?(?:follow ?|read )?)@?([\w./-]+\.mdc|(?:CLAUDE|AGENTS|GEMINI)\.md)", re.I
)


_STRETCH = re.compile(
    r"(?<!e\.g)(?<!i\.e)[.!?]+\s+|;\s+|\s[—–-]\s|,\s+(?:(?:but|so) )?(?=(?:please|just|always|use|we|don't|do not|never use|stop|you|i|it's|why|look|be|check|run|fix)\b)",
    re.IGNORECASE,
)
_BAN_ON_USE = re.compile(r"(?:Do not|Never) use ([^,;]+?)((?: (?:for|in|to|when) [^,;]+)?)\.")
_USE = re.compile(r"(?:Always use|Use|Only use|Prefer) ([^,;]+?)((?: (?:for|in|to|when) [^,;]+)?)\.")


def order_of(clause: str) -> Order | None:
    """The order that a clause gives or implies, or None if it is put in no way that we know."""
    clause = clause.replace("’", "'")
    stretches = [] if _SETTING.fullmatch(trim(clause)) and ". " not in clause else _stretches(clause)
    if len(stretches) < 2:
        return _order_in(clause)
    orders = [order for stretch in stretches if (order := _order_in(stretch))]
    worded = [order for order in orders if order.text and order.form != "fact"]
    if len(worded) > 1:
        return _joined(worded[0], worded[1])
    pointed = [order for order in orders if order.form != "fact"]
    return next(iter(worded or pointed or orders), None)


def _stretches(clause: str) -> list[str]:
    """Each keeps its closing mark, which tells a question."""
    ends = [0, *(cut.end() for cut in _STRETCH.finditer(clause)), len(clause)]
    return [stretch for start, end in pairwise(ends) if trim(stretch := clause[start:end].strip())]


def _joined(first: Order, second: Order) -> Order:
    """ "Do not use npm" and "use pnpm" become "use pnpm, not npm"."""
    for ban, use in (first, second), (second, first):
        wrong, right = _BAN_ON_USE.fullmatch(ban.text), _USE.fullmatch(use.text)
        if wrong and right:
            purpose = right[2] or wrong[2]
            return Order(f"Use {right[1]}, not {wrong[1]}{purpose and ','}{purpose}.", "order")
    if first.form in ("blame", "reminder") and second.form not in ("blame", "reminder"):
        return Order(second.text, "order")
    form = second.form if first.form == "plain" else first.form
    return Order(f"{first.text[:-1]}; {continuing(second.text)}", form)


def _order_in(stretch: str) -> Order | None:
    text = trim(stretch)
    if reported := _REPORTED.match(text):
        text = trim(text[reported.end() :])
    if named := _RULE_FILE.fullmatch(text):
        return Order(f"Follow `{named[1]}` whenever it applies.", "reminder")
    setting = _SETTING.fullmatch(text)
    found = setting and _rewrite(trim(setting[2]))
    if setting and found:
        form, rewritten = "order" if found[0] == "plain" else found[0], f"{setting[1]}, {found[1]}"
    elif found := _rewrite(text):
        form, rewritten = found
    else:
        return None
    if form in ("plain", "norm", "fact") and stretch.endswith("?") and not re.match(r"can|could|would", text, re.I):
        return None
    if form == "plain" and re.search(r", always\W*$", stretch):
        form, rewritten = "order", _always(rewritten)
    if form == "fact" and _COMPLAINT.search(rewritten):
        return Order("", form)
    return Order(_finish(rewritten), form)


def _rewrite(text: str) -> tuple[Form, str] | None:
    for form, pattern, rewrite in _COMPILED:
        if (opening := pattern.match(text)) and (rewritten := rewrite(text[opening.end() :])):
            return form, rewritten
    return None


def _finish(rewritten: str) -> str:
    text = impersonal(rewritten)
    for pattern, plain in (
        (r"^((?:always )?use (?:\S+ ){0,2}\S+?)(?<!,)(?<! and)(?<! but) (not|never) ", r"\1, \2 "),
        (r"\bdon't\b(?!-)", "do not"),
        (r"\bshouldn't\b", "should not"),
        (r",? instead$", ""),
        (r"(?<!\bwith)(?<!\bfollow)(?<!\bthe)(?<!\bin)(?<!\buse) `[\w.-]+\.mdc`$", ""),
        (r", not (?:to )?(?=(?:start|work|begin) )", "; do not "),
    ):
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    text = _ACRONYM.sub(lambda word: word[1].upper() + word[2] if text.count("`", 0, word.start()) % 2 == 0 else word[0], text)
    if not stands_alone(text) or not 2 <= len(text.split()) <= 34:
        return ""
    return sentence(text) if len(terms(text)) >= (1 if re.search(r"\b(?:use|avoid|never|not) ", text) else 2) else ""


def continuing(rule: str) -> str:
    """The sentence without its capital, unless it starts with a name."""
    first = rule.split()[0]
    return rule[0].lower() + rule[1:] if first[1:] == first[1:].lower() else rule


def sentence(text: str) -> str:
    """With a capital and a full stop. A name such as `pnpm-lock.yaml` or `iOS` keeps its case."""
    first = text.split()[0].rstrip(",")
    return f"{text[0].upper() if first.isalpha() and first.islower() else text[0]}{text[1:]}."
