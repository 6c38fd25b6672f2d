"""A proposal as rows: its place in the queue, the case for it, and the gate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from textual.content import Content

from saidonce.core.config import Places
from saidonce.core.labels import MAKERS, SIGNALS, count, reach, said_often
from saidonce.core.model import Choice, Proposal
from saidonce.core.proposals.actions import ACTIONS
from saidonce.core.proposals.previews import is_preview

from ...actions import Keymap
from ...shell.app import Shell
from ...shell.status import searched_rows
from ...widgets.diff import file_rows, short_path
from ...widgets.quotes import MARGIN, critique_rows, project_name
from ...widgets.rows import BLANK, CONTEXT, Row, excerpt, ink, joined, labelled, note, spread
from .cursor import QueueCursor

if TYPE_CHECKING:
    from saidonce.core.memory.plan import Plan
    from saidonce.core.review import Draft, Entry


GATE_MARGIN = 12
LEADING_QUOTES = 3
SOURCES = {
    "audit": "Found by the audit",
    "import": "From a colleague's export",
    "agent": "Suggested by an agent",
    "replay": "Found in your agents' tool calls",
}
FILES = {
    "list": "a line in {}",
    "skill": "the skill {}",
    "auto-memory": "an auto-memory entry",
    "note": "the note {}",
}
"""What a rule becomes, by the form of its file."""
CHOICES: dict[Choice, str] = {"a": "narrow", "b": "broad", "c": "meta"}


def mark_of(entry: "Entry") -> tuple[str, str, str]:
    """The character, ink and word for what most sets a proposal apart."""
    proposal = entry.proposal
    action = ACTIONS[proposal.action]
    if entry.flag:
        return "!", "bad", "flagged"
    if proposal.relation == "conflicts":
        return "≠", "warning", "conflicts"
    if proposal.relation == "ignored":
        return "↺", "warning", "ignored"
    if action.label:
        return action.mark, "agent", action.label
    if proposal.needs_edit:
        return "?", "warning", "needs an edit"
    return ("*", "good", "ready") if entry.ready else (" ", "", "")


@lru_cache(maxsize=256)
def queue_lines(entry: "Entry", width: int, *, arrived: bool, text: str) -> Sequence[Content]:
    """`text` is the wording that Enter would accept."""
    proposal = entry.proposal
    mark, role, word = mark_of(entry)
    times = ink(f" ×{proposal.occurrences}" if proposal.occurrences > 1 else "", "quiet")
    title = ink(f"{mark} ", role) + ink(text[: 4 * width].partition("\n")[0], one_line=True)
    where = reach(proposal.scope, proposal.project)
    ready = ink("ready" if entry.ready and word != "ready" else "", "good")
    return spread(title, times, width), ink("+ " if arrived else "  ", "key") + joined(
        [ink(word, role), ready, "preview" * is_preview(proposal), "skill" * (proposal.kind == "skill"), where], "faint"
    )


def case_title(entry: "Entry") -> str:
    proposal = entry.proposal
    if proposal.change:
        return "An agent wrote to its memory"
    if proposal.origin in SOURCES or not proposal.evidence:
        return SOURCES.get(proposal.origin, "A proposal")
    return said_often(proposal.occurrences, proposal.sessions).capitalize()


def case_caption(entry: "Entry") -> str:
    proposal = entry.proposal
    sort = "a routine" if proposal.kind == "skill" else SIGNALS[proposal.signal]
    said = bool(proposal.evidence) and proposal.origin not in SOURCES
    return joined(["* ready" * entry.ready, "preview" * is_preview(proposal), sort * said]).plain


def figure_rows(entry: "Entry") -> Iterator[Row]:
    """The numbers behind a proposal, under the names that JSON and the docs give them."""
    proposal = entry.proposal
    signals = Counter(critique.signal for critique in proposal.evidence)
    strength = sum(critique.strength for critique in proposal.evidence) / max(proposal.occurrences, 1)
    figures = {
        "id": proposal.id,
        "distiller": MAKERS.get(proposal.distiller, proposal.distiller) or proposal.origin,
        "signal": ", ".join(f"{signal} ×{times}" for signal, times in signals.most_common()),
        "strength": f"{strength:.1f} on average, from 0.5 (a hint) to 2 (a standing order)" * bool(signals),
        "confidence": f"{proposal.confidence:.1f}; {'ready' if entry.ready else 'not ready'}" * bool(signals),
        "rank": f"{entry.rank:.2f}: {'; '.join(entry.reasons)}",
        "action": f"{proposal.action}, relation {proposal.relation}",
        "kind": f"{proposal.kind}, scope {proposal.scope}",
    }
    return (labelled(name, figure, 12) for name, figure in figures.items() if figure)


def case_rows(entry: "Entry", places: Places, *, compact: bool) -> Iterator[Row]:
    """The newest quotes lead. The reasons follow them, so that a long list of quotes does not bury those."""
    proposal = entry.proposal
    reasons = [labelled(label, text, MARGIN) for label, text in (("why", proposal.why), ("how", proposal.how)) if text]
    if entry.returned:
        reasons.append(note("You turned this down before. Its evidence has doubled since.", "quiet"))
    quotes = () if proposal.change else proposal.evidence[::-1]
    leading = len(quotes) if compact or len(quotes) == LEADING_QUOTES + 1 else LEADING_QUOTES
    parts = (
        _relation(entry, places, quote_lines=not (compact and proposal.evidence)),
        _agent_write(proposal, places, compact=compact) or critique_rows(quotes[:leading], compact=compact),
        reasons,
        critique_rows(quotes[leading:]),
    )
    started = False
    for part in parts:
        for number, row in enumerate(part):
            yield from [BLANK] * (started and not number and not compact)
            yield row
            started = True


def _relation(entry: "Entry", places: Places, *, quote_lines: bool) -> Iterator[Row]:
    """Where room is short, the diff alone shows the lines."""
    proposal = entry.proposal
    heading = {
        "ignored": "Memory says this already, yet it was said again.",
        "conflicts": "A line of memory seems to cause a failure."
        if proposal.origin == "replay"
        else "This contradicts a line of memory.",
    }.get(proposal.relation, ACTIONS[proposal.action].effect)
    if proposal.subjects:
        mark, role, _ = mark_of(entry)
        yield note(heading, role or "agent", mark.strip() or "~")
    for line in proposal.subjects if quote_lines else ():
        where = f"{short_path(line.file, places, line.project)}:{line.line}" if line.file else "not written yet"
        yield labelled("line", ink(excerpt(line.text, CONTEXT)) + ink(f"  {where}", "faint"), MARGIN)


def _agent_write(proposal: Proposal, places: Places, *, compact: bool) -> list[Row]:
    if (change := proposal.change) is None:
        return []
    from saidonce.core.audit.agent_writes import edit_of

    name = Row(ink(short_path(change.file, places, proposal.project), "heading"))
    return [name, *file_rows(edit_of(change), 0 if compact else 3)]


def gate_caption(draft: "Draft", proposal: Proposal, plan: "Plan | None") -> str:
    """What the rule would become, and where it would hold: `a line in CLAUDE.md · shop`."""
    if not ACTIONS[proposal.action].writes_rule:
        return ""
    files = [(each.form, PurePath(each.file)) for rule in (plan.rules if plan else ()) for each in rule.targets]
    reaches = dict.fromkeys(reach(rule.scope, rule.project) for rule in (plan.rules if plan else ()) if rule.targets)
    names: dict[str, dict[str, None]] = {}
    for form, path in files:
        names.setdefault(form, {})[path.parent.name if form == "skill" else path.name] = None
    becomes = [FILES.get(form, "the rule file {}").format(", ".join(each)) for form, each in names.items()]
    return joined(["; ".join(becomes), ", ".join(reaches) or reach(draft.scope, draft.project)]).plain


def gate_margin(key: str, label: str, *, chosen: bool) -> Content:
    """The design's A to E are shown as capitals, unless the user has remapped them."""
    key = key.upper() if key in tuple("abcde") else key
    margin = ink("▸ " if chosen else "  ", "key") + ink(f"{key} ", "key") + ink(f"{label} ", "" if chosen else "quiet")
    return margin.truncate(max(GATE_MARGIN, margin.cell_length), pad=True)


def choices_of(proposal: Proposal) -> dict[Choice, str]:
    """The wordings that differ, with their labels. A rule from an agent or a colleague has only its own."""
    choices: dict[Choice, str] = {}
    for choice, label in zip(CHOICES, ACTIONS[proposal.action].choices, strict=True):
        if label not in choices.values() and all(proposal.wordings[choice] != proposal.wordings[c] for c in choices):
            choices[choice] = label
    return {"a": "rule"} if choices == {"a": "narrow"} else choices


def gate_rows(entry: "Entry", draft: "Draft", keymap: Keymap, *, typing: bool) -> tuple[list[Row], int]:
    """The rows, and the number of the one that Enter would accept."""
    proposal = entry.proposal
    choices = choices_of(proposal)
    offered = not typing and draft.choice is not None and draft.text in (proposal.wordings[c] for c in choices)
    rows = [note(f"Take care: it {entry.flag}.", "bad", "!")] if entry.flag else []
    if proposal.needs_edit and offered:
        rows.append(
            note(f"Needs an edit: these are your words as said. {keymap.key('rewrite')} edits.", "warning", "?")
        )
    chosen_row = 0

    def add(action: str, label: str, text: str, chosen: bool) -> None:
        nonlocal chosen_row
        chosen_row = len(rows) if chosen else chosen_row
        margin = gate_margin(keymap.key(action), label, chosen=chosen)
        rows.append(Row(ink(text, "strong" if chosen else "quiet" if typing else ""), margin, fill="cursor" * chosen))

    for choice, label in choices.items():
        text = proposal.wordings[choice]
        add(f"choose_{CHOICES[choice]}", label, text, offered and text == draft.text)
    if typing:
        return rows, 0
    skip = ink("skip: not a useful pattern", "quiet")
    skip_key = gate_margin(keymap.key("skip"), "", chosen=False).rstrip() + " "
    if offered:
        own = gate_margin(keymap.key("write_own"), "write my own", chosen=False)
        return [*rows, Row(own + "    " + skip_key + skip)], chosen_row
    add("write_own", "my own", draft.text, True)
    return [*rows, Row(skip, skip_key)], chosen_row


# What Review says when it has no proposal to show: what was looked for, where, and what to do next.


def empty_rows(shell: Shell, cursor: QueueCursor) -> Iterator[Row]:
    status = shell.status
    if cursor.entries:
        yield from (
            note(f"None of {count(len(cursor.entries), 'proposal')} matches “{cursor.query}”.", "heading"),
            BLANK,
        )
        yield _step(shell, "cancel", "Clear the filter")
    elif status.failure:
        yield from (note("The store cannot be opened.", "heading"), BLANK, note(status.failure, "bad", "✗"))
    elif not status.opened:
        yield note("Opening the store…", "quiet")
    elif status.scanning:
        model = status.logs_read and shell.config.distiller != "offline"
        yield from (note("The model is reading…" if model else "Looking through your agents' logs…", "heading"), BLANK)
        yield note("Proposals appear here as soon as they are found. Logs are only ever read.", "quiet")
        yield from (BLANK, *_elsewhere(shell, cursor))
    else:
        done = "All reviewed" if status.acceptance and status.acceptance.decided else "Nothing to review yet"
        yield note(f"Nothing waits in {project_name(shell.project)}." if cursor.elsewhere else f"{done}.", "heading")
        yield from (BLANK, *_elsewhere(shell, cursor))
        yield from _steps(shell)
        yield BLANK
        yield from searched_rows(status.report, shell.config.places)


def _elsewhere(shell: Shell, cursor: QueueCursor) -> Iterator[Row]:
    if cursor.elsewhere:
        yield _step(shell, "switch_project", f"Show all projects: {count(cursor.elsewhere, 'proposal')} more")


def _steps(shell: Shell) -> Iterator[Row]:
    status = shell.status
    if status.unwritten:
        yield _step(shell, "write", f"Write {count(status.unwritten, 'approved change')} to your memory files")
    if status.report and status.report.older:
        yield _step(shell, "widen", "Older logs exist: read them too")
    if not shell.why_not("use_model") and shell.config.distiller == "offline":
        yield _step(shell, "use_model", "Let a model read your turns, for lessons that are missed offline")
    yield _step(shell, "show_live", "Follow running sessions, and make any turn a proposal")
    yield _step(shell, "show_memory", "See what memory says now, or add a rule")


def _step(shell: Shell, action: str, text: str) -> Row:
    key = shell.keymap.key(action)
    return labelled(key, text, max(len(key) + 2, 4), "key")
