"""Changes that agents make to their own memory, brought to the gate to keep, rewrite or revert."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .. import clock
from ..agents.claude_code.memory import auto_memory_folder, auto_memory_folders
from ..config import Config
from ..errors import WriteError
from ..ids import fresh_id
from ..markdown.outline import parse
from ..markdown.text import decode, printable
from ..markdown_files import exists, read_bytes, resolved
from ..memory.formats import shorten
from ..memory.known import known_projects
from ..memory.plan import FileEdit
from ..memory.single_rule_files import fingerprint
from ..memory.undo import reverse
from ..memory.write import WRITES, reconcile
from ..model import Critique, FileChange, Proposal, Wordings
from ..proposals.actions import unwritten_reverts
from ..proposals.history import history_of
from ..proposals.queue import save, withdraw
from ..store import Store, TableSpec
from ..text.redact import redact
from ..text.safeguards import weakens_safeguard

_LARGEST = 1 << 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    """An auto-memory folder as it was last seen. Its id is the folder's path."""

    id: str
    project: str = ""
    stamps: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    """Not redacted, because a revert must put back exactly what was there."""
    decisions: int = 0
    """The length of the decision log at the time, which tells our later writes from the earlier ones."""


SNAPSHOTS = TableSpec("snapshots", Snapshot, "activity")


def folders(config: Config) -> list[Path]:
    """The folders under which a change calls for `notice`. They need not exist."""
    usual = config.places.claude / "projects"
    chosen = auto_memory_folder(config, str(config.places.home))
    return [*auto_memory_folders(config, ()), *([] if chosen.is_relative_to(usual) else [chosen])]


def notice(config: Config, store: Store) -> list[Proposal]:
    """Queue and return a proposal for each file changed since the last call. A folder that is new gives none."""
    table = store.table(SNAPSHOTS)
    known = {snapshot.id: snapshot for snapshot in table.all()}
    watched = _watched(config, store, list(known.values()))
    changed = [name for name in watched if name not in known or known[name].stamps != _stamps(Path(name))]
    if not changed and known.keys() <= watched.keys():
        return []
    reconcile(store)
    with store.transaction():  # the lock also means that no write of ours is half done
        table.remove(*(known.keys() - watched.keys()))
        return [proposal for name in changed for proposal in _compare(store, Path(name), watched[name])]


def forget(store: Store, project: str) -> None:
    """Drop the copies that are kept of a project's auto memory."""
    table = store.table(SNAPSHOTS)
    table.remove(*(snapshot.id for snapshot in table.where(project=project)))


def edit_of(change: FileChange) -> FileEdit:
    """What the agent did, to show as a diff."""
    return FileEdit(change.file, _encoded(change.before), _encoded(change.after))


def _watched(config: Config, store: Store, known: Sequence[Snapshot]) -> dict[str, str]:
    # A folder that was deleted whole is still compared, unless all that surrounded it has gone too.
    found = {each.id: each.project for each in known if exists(Path(each.id).parent)}
    present = auto_memory_folders(config, known_projects(config, store))
    found |= {str(resolved(path)): project for path, project in present.items()}
    # A folder's name does not tell its project, so one of no known project may belong to an excluded one.
    return {
        name: project
        for name, project in found.items()
        if name == printable(name) and not (config.excludes(project) if project else config.exclude)
    }


def _stamps(folder: Path) -> dict[str, str]:
    stamps = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names if name.endswith(".md")):
            with suppress(OSError):
                if not path.is_symlink() and str(path) == printable(str(path)):
                    status = path.stat()
                    stamps[str(path)] = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return stamps


def _compare(store: Store, folder: Path, project: str) -> list[Proposal]:
    old = store.table(SNAPSHOTS).get(str(folder))
    stamps = _stamps(folder)
    texts = {}
    for file in stamps:
        text = _read(Path(file), old.texts.get(file) if old else None)
        if text is not None:
            texts[file] = text
    new = Snapshot(id=str(folder), project=project, stamps=stamps, texts=texts, decisions=len(store.decisions))
    store.table(SNAPSHOTS).put(new)
    if old is None:
        return []
    changed = sorted(file for file in old.texts | texts if old.texts.get(file) != texts.get(file))
    return [proposal for file in changed if (proposal := _propose_revert(store, file, old, new))]


def _read(path: Path, otherwise: str | None) -> str | None:
    """A file that cannot be read as text counts as unchanged."""
    with suppress(WriteError):
        content = read_bytes(path)
        if len(content or b"") <= _LARGEST:
            return _decoded(content)
    return otherwise


def _propose_revert(store: Store, file: str, old: Snapshot, new: Snapshot) -> Proposal | None:
    """Keep one proposal for all that the agent has done to the file since the reviewer last judged it."""
    history = history_of(store)
    left = approved = old.texts.get(file)
    earlier = [each for each in store.proposals.where(action="revert") if each.change and each.change.file == file]
    last = max(reversed(earlier), key=lambda each: each.created, default=None)
    waiting = last if last and last.id not in history.latest() else None
    if waiting and waiting.change:
        left, approved = waiting.change.after, waiting.change.before
    elif last and (wanted := unwritten_reverts(store, history).get(last.id)):
        left, approved = wanted.before, wanted.after
    present = new.texts.get(file)
    if present == left:  # an undo has brought back what the proposal shows
        return None
    approved = _with_our_writes(store, file, old, left, approved)
    if waiting:
        withdraw(store, waiting.id)
    if _fingerprint(approved) == _fingerprint(present):
        return None
    proposal = _proposal(FileChange(file=file, before=approved, after=present), new.project)
    save(store, proposal)
    return proposal


def _with_our_writes(store: Store, file: str, old: Snapshot, left: str | None, approved: str | None) -> str | None:
    """The approved text with our own edits since the snapshot made in it, so that only the agent's differ."""
    ids = [decision.write for decision in store.decisions.all()[old.decisions :] if decision.write]
    text = approved
    for write in store.table(WRITES).many(ids) if ids else ():
        for edit in (each.edit for each in write.files if each.path == file):
            before, after = _decoded(edit.before), _decoded(edit.after)
            if after == left:
                text = approved
            elif before == text:
                text = after
            else:  # taking back the opposite edit makes this one, amid whatever else differs
                text = _decoded(reverse(FileEdit(file, _encoded(after), _encoded(before)), _encoded(text)).after)
    return text


def _proposal(change: FileChange, project: str) -> Proposal:
    name = Path(change.file).name
    gained, lost = _only_in(change.after, change.before), _only_in(change.before, change.after)
    deed = "new file" if change.before is None else "removal of" if change.after is None else "change to"
    risk = next(filter(None, map(weakens_safeguard, gained)), "")
    proposal_id, now = fresh_id(8), clock.now()
    quote = shorten(redact(" ".join(gained) or f"Removed: {' '.join(lost) or name}"), 400)
    return Proposal(
        id=proposal_id,
        action="revert",
        origin="agent",
        distiller="agent",
        wordings=Wordings(
            f"Keep the agent's {deed} {name}.",
            f"Revert the agent's {deed} {name}.",
            f"Remove {name}." if change.before is None else f"Put {name} back as it was.",
        ),
        suggested="b" if risk else "a",
        evidence=(
            Critique(
                turn=f"write-{proposal_id}",
                quote=quote,
                signal="domain-injection",
                origin="agent",
                agent="claude-code",
                project=project,
                time=now,
            ),
        ),
        why="The agent changed its own memory, and later sessions will act on it." + (risk and f" It {risk}."),
        kind="memory",
        project=project,
        change=change,
        belief=0.65 if risk else 0.45,
        created=now,
    )


def _only_in(text: str | None, other: str | None) -> list[str]:
    return [item.sentence for item in parse(text or "").items if item.key not in parse(other or "").by_key]


def _fingerprint(text: str | None) -> str | None:
    return None if text is None else fingerprint(text)


def _decoded(content: bytes | None) -> str | None:
    return None if content is None else printable(decode(content).text)


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode()
