import errno
import itertools
import os
import signal
import stat

import pytest

from saidonce.core.config import Places
from saidonce.core.errors import StaleError, StoreError, WriteError
from saidonce.core.memory import write as writes
from saidonce.core.memory.plan import FileEdit
from saidonce.core.memory.write import plan_reversal, reconcile, write_files
from saidonce.core.store import Store
from support.memory import commit, tree, undo
from support.programs import killed_at

OLD, NEW = b"# Notes\n\n- Mine.\n", b"# Notes\n\n- Mine.\n- Ours.\n"


def four_edits(folder):
    """A changed file, a hard-linked one, a new one in new folders, and one that goes."""
    folder.mkdir(exist_ok=True)
    for name in ("changed.md", "linked.md", "removed.md"):
        (folder / name).write_bytes(OLD)
    os.link(folder / "linked.md", folder / "twin.md")
    return [
        FileEdit(str(folder / "changed.md"), OLD, NEW),
        FileEdit(str(folder / "linked.md"), OLD, NEW),
        FileEdit(str(folder / "a" / "b" / "new.md"), None, NEW),
        FileEdit(str(folder / "removed.md"), OLD, None),
    ]


forks = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@forks
@pytest.mark.parametrize("edited", [False, True])
def test_a_write_that_is_killed_at_any_step_counts_whole_or_not_at_all(home, edited):
    outcomes = set()
    for step in itertools.count():
        folder = home / str(step)
        edits, state = four_edits(folder), folder / "state"
        untouched = tree(folder)
        if not killed_at(step, lambda: commit(Store(state), edits)):  # noqa: B023
            break
        addition = b"- Since the crash.\n" * edited
        with (folder / "changed.md").open("ab") as file:
            file.write(addition)
        store = Store(state)
        reconcile(store)
        written = {"changed.md": NEW + addition, "linked.md": NEW, "twin.md": NEW, "a/b/new.md": NEW}
        counts = bool(store.decisions.all())
        outcomes.add(counts)
        expected = written | {"a": None, "a/b": None} if counts else untouched | {"changed.md": OLD + addition}
        assert tree(folder) == expected, step
        assert not (state / "write.pending").exists()
    assert outcomes == {False, True}


@forks
def test_a_roll_back_that_is_killed_is_taken_up_again(home):
    def die(_):
        os.kill(os.getpid(), signal.SIGKILL)

    edits, state = four_edits(home / "p"), home / "state"
    untouched = tree(home)
    assert killed_at(-1, lambda: write_files(Store(state), edits, die))
    assert tree(home) != untouched
    steps = next(step for step in itertools.count() if not killed_at(step, lambda: reconcile(Store(state))))
    assert steps > 2
    assert tree(home) == untouched


@forks
def test_a_hard_linked_file_that_was_half_written_is_mended_and_the_user_is_told(home, store):
    def tear(_):
        (home / "linked.md").write_bytes(NEW[:-4])
        os.kill(os.getpid(), signal.SIGKILL)

    edits = four_edits(home)
    killed_at(-1, lambda: write_files(Store(store.folder), edits, tear))
    reconcile(store)
    assert (home / "twin.md").read_bytes() == OLD
    assert "interrupted" in store.take_warnings()[0]


def test_a_file_that_changed_since_the_preview_stops_the_whole_write(home, store):
    edits = four_edits(home)
    (home / "removed.md").write_bytes(b"Changed.\n")
    before = tree(home)
    with pytest.raises(StaleError, match="changed since the preview"):
        commit(store, edits)
    assert tree(home) == before


def test_a_full_disk_takes_back_the_files_before_it(home, store, monkeypatch):
    def replace_file(path, content, mode=0o666, real=writes.replace_file):
        if path.name == "new.md":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real(path, content, mode)

    edits = four_edits(home)
    before = tree(home)
    monkeypatch.setattr(writes, "replace_file", replace_file)
    with pytest.raises(WriteError, match="No space left"):
        commit(store, edits)
    assert tree(home) == before


@pytest.mark.parametrize("failure", [StoreError, KeyboardInterrupt])
def test_a_decision_that_is_not_stored_takes_the_files_back(home, store, failure):
    def record(_):
        raise failure

    edits = four_edits(home)
    before = tree(home)
    with pytest.raises(failure):
        write_files(store, edits, record)
    assert tree(home) == before


def test_undo_and_redo_restore_bytes_modes_and_folders(home, store):
    edits = four_edits(home)
    for name in ("changed.md", "removed.md"):
        (home / name).chmod(0o660)
    before = tree(home)
    commit(store, edits)
    after = tree(home)
    assert undo(store) == []
    assert tree(home) == before
    assert {stat.S_IMODE((home / name).stat().st_mode) for name in ("changed.md", "removed.md")} == {0o660}
    undo(store)
    assert tree(home) == after


def test_undo_waits_for_a_read_only_file(home, store):
    write = commit(store, four_edits(home))
    (home / "changed.md").chmod(0o444)
    with pytest.raises(WriteError, match="is read-only"):
        plan_reversal(Places.under(store.folder.parent), store, write)
