"""Figures as titled sections of bars. Every rate shows its counts."""

from collections.abc import Iterable, Mapping

from saidonce.core.names import count
from saidonce.core.stats import Share, Stats

from ...widgets.rows import BLANK, Row, excerpt, ink, labelled, note

Section = tuple[str, list[Row]]
LABEL = 18
BAR = 20


def summary(stats: Stats) -> list[Section]:
    relapses = stats.relapses
    most = max(*stats.funnel.values(), 1)
    relapsed = [
        _share("rules relapsed", relapses.rules, "bad"),
        labelled("lines by hand", f"{relapses.hand_written:,} relapsed", LABEL),
        labelled("said again", count(relapses.turns, "time"), LABEL),
        *(
            Row(ink(excerpt(each.text, 200), "quiet", one_line=True), ink(f"×{each.relapses:<3}", "bad"))
            for each in relapses.worst
        ),
    ]
    spent = [labelled(name[: LABEL - 1], each.label, LABEL) for name, each in stats.spending_by_model.items()]
    total = labelled("in all", stats.spending.label, LABEL) if spent else note("No model has been asked.", "quiet")
    return [
        ("Acceptance", [_share("accepted", stats.acceptance), labelled("waiting", f"{stats.pending:,}", LABEL)]),
        ("From turns to rules", [_bar(name, n / most, f"{n:,}", "agent") for name, n in stats.funnel.items()]),
        ("Relapses", relapsed),
        ("Spending", [total, *spent]),
    ]


def breakdowns(stats: Stats) -> list[Section]:
    tables = [(title, rows) for title, shares in stats.tables().items() if (rows := _shares(shares))]
    later = "Once you have decided something: acceptance by signal, kind, scope, project, distiller and action."
    return tables or [("No verdict yet", [note(later, "quiet")])]


def section_rows(sections: Iterable[Section]) -> list[Row]:
    return [row for title, rows in sections for row in (BLANK, note(title, "heading"), *rows)][1:]


def _shares(shares: Mapping[str, Share]) -> list[Row]:
    return [_share(name, share) for name, share in shares.items() if share.total]


def _share(name: str, share: Share, role: str = "good") -> Row:
    return _bar(name, share.rate or 0, share.label, role)


def _bar(name: str, part: float, figure: str, role: str) -> Row:
    filled = max(round(part * BAR), part > 0)
    bar = ink("━" * filled, role) + ink("┄" * (BAR - filled), "faint")
    name = name if len(name) < LABEL else "…" + name[2 - LABEL :]
    return labelled(" ".join(name.split()), bar + ink(f"  {figure}"), LABEL)
