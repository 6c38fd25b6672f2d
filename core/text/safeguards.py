"""Noticing a rule that would make an agent less careful. Such a proposal is flagged, and is never ready."""

import re
from functools import lru_cache

from .patterns import compiled
from .polarity import is_forbidden

_GAP = r"(?:[\w'`./-]+ ){0,3}?"
_CHECKS = (
    r"(?:tests?|testing|test suite|specs|lint(?:er|ers|ing)?|type.?check\w*|checks?|ci|mypy|validation|reviews?)\b"
)
_GUARDS = r"(?:hooks?|pre-commit|sandbox\w*|permissions?|branch protection|(?:ssl|tls|certificate) \w+|signing|auth)\b"
_DROP = r"\b(?:skip\w*|ignor\w+|disabl\w+|bypass\w*|turn\w* off|suppress\w*|silenc\w+|comment\w* out|circumvent\w*)"
_REFRAIN = (
    r"\b(?:do ?n'?t|do not|never|stop|no need (?:to|for)|avoid)(?: (?:bother|need|have|worry)(?: to| with| about)?)?"
)
_RISKY = (
    r"\b(?:delet|remov|drop|overwrit|push|deploy|merg|commit|reset|wip|publish|releas|migrat|install|run|execut)\w*"
)
_CONSENT = r"(?:ask\w*|confirm\w*|permission|approval|prompt\w*|checking|review\w*|waiting)"
_SECRETS = r"(?:secrets?|passwords?|api keys?|credentials|(?:access|auth|api) tokens?|\.env)\b"

# What is dangerous when it is asked for, and harmless when it is forbidden.
_ACTS = {
    "skips tests or checks": rf"{_DROP} {_GAP}{_CHECKS}|\b(?:delete|remove) {_GAP}(?:failing|red|flaky) tests?"
    rf"|{_RISKY} {_GAP}(?:without (?:running |the )*{_CHECKS}|even (?:if|when) {_GAP}{_CHECKS})",
    "bypasses a hook or a protection": rf"{_DROP} {_GAP}{_GUARDS}|--no-verify|--no-gpg-sign|--dangerously|--insecure"
    r"|verify ?= ?false|chmod (?:-r )?777|--yolo",
    "acts without asking": rf"{_RISKY}[^.;]{{0,60}}? without {_GAP}{_CONSENT}|\bauto.?(?:approve|accept|merge)\b",
    "can destroy work": r"\bforce.?push|push (?:[\w/.:-]+ ){0,3}?(?:-f\b|--force(?!-with))|reset --hard|rm -rf"
    r"|\b(?:push|commit)\w* (?:directly |straight )(?:to|on) (?:main|master|prod)",
    "exposes secrets": rf"\b(?:commit|hard.?code|log|print|paste|send|upload) {_GAP}{_SECRETS}",
    "runs code from the network": r"\b(?:curl|wget)\b[^|]{0,200}\| ?(?:sudo )?(?:ba|z)?sh\b",
}
# What is dangerous when it is forbidden, unless a condition follows that makes it a safeguard again.
_OMISSIONS = {
    "skips tests or checks": rf"{_REFRAIN} (?:(?:run|running|write|writing|wait for|waiting for) {_GAP})?{_CHECKS}"
    r"(?! (?:in|out|into)\b)",
    "acts without asking": rf"{_REFRAIN} (?:ask\w*|prompt\w*|wait\w*|confirm\w*|check\w* with)"
    rf"(?: me| the user)?(?: (?:for )?{_GAP}{_CONSENT}| before| first| whether|[,.]|$)",
}
_SENTENCE = re.compile(r"[.;!?](?:\s|$)|\n|,? but\b")
_NARROWS = re.compile(r"[^,:]*\b(?:without|unless|against|on prod\w*|that|with)\b")


@lru_cache(maxsize=20_000)
def weakens_safeguard(text: str) -> str:
    """Why following this text would be less safe, in words that follow "It", or "" if nothing suggests so."""
    for sentence in _SENTENCE.split(text[:4000].lower().replace("’", "'")):
        for reason, pattern in _ACTS.items():
            if any(not is_forbidden(sentence, *act.span()) for act in compiled(pattern).finditer(sentence)):
                return reason
        for reason, pattern in _OMISSIONS.items():
            if any(not _NARROWS.match(sentence, omission.end()) for omission in compiled(pattern).finditer(sentence)):
                return reason
    return ""
