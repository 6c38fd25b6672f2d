"""Telling praise from criticism, so that praise is not queued as a fault to avoid."""

import re

_APPROVAL = re.compile(
    r"\b(?:thanks?|thank you|lgtm|awesome|amazing|brilliant|fantastic|flawless|outstanding|superb|wonderful|spot on"
    r"|love[ds]? (?:it|this)|full marks|exactly what|perfectly|nicely|(?:10 ?/ ?10|5 ?/ ?5)"
    r"|(?:could|would)(?: not|n['’]t) (?:be better|change (?:a thing|anything)))\b",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\b(?:but|however|although|though|except|apart from|otherwise|next time|in future|mostly|start)\b", re.IGNORECASE
)


def is_praise(critique: str, *, top_score: bool = False) -> bool:
    """Whether it approves, in words or by its score, and no clause finds fault or asks for anything."""
    from ..distill.offline.clauses import clauses_of  # loads numpy
    from ..distill.offline.manner import manner_of

    manners = [manner_of(clause.text) for clause in clauses_of(_APPROVAL.sub("good", critique))]
    if _RESERVATION.search(critique) or any(manner.finds_fault for manner in manners):
        return False
    return top_score or any(manner.cues & {"praise", "no_fault"} for manner in manners)
