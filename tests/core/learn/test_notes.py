import os

import pytest

from saidonce.core.errors import InputError, NotFoundError
from saidonce.core.learn import FolderNotebook
from saidonce.core.learn import notes as folder
from saidonce.core.recall import virtual_files as notebook


@pytest.fixture
def notes(home):
    return FolderNotebook(home / "notes")


def test_its_own_notes_can_be_edited_moved_and_deleted_in_a_later_run(notes):
    notebook.create(notes, "style/tone.md", "- Be warm.\n")
    later = FolderNotebook(notes.folder)
    notebook.replace_text(later, "style/tone.md", "warm", "brief")
    notebook.rename(later, "style/tone.md", "voice.txt")
    assert (later.sizes(), (notes.folder / "voice.txt").read_text()) == ({"/memories/voice.txt": 12}, "- Be brief.\n")
    notebook.delete(later, "voice.txt")
    assert later.sizes() == {}


@pytest.mark.parametrize(
    "path",
    ["../x.md", "/memories/../x.md", "%2e%2e/x.md", "..\\x.md", "/x.md", "door/x.md", "door/new/x.md", "link.md",
     "dangling.md", "loop.md", "pipe.md", ".saidonce-notes", "run.sh"],
)  # fmt: skip
def test_no_path_leaves_the_folder_or_names_anything_but_a_note(notes, home, path):
    (home / "x.md").write_text("private")
    for name, target in {
        "door": home,
        "link.md": home / "x.md",
        "dangling.md": "../y.md",
        "loop.md": "loop.md",
    }.items():
        (notes.folder / name).symlink_to(target)
    os.mkfifo(notes.folder / "pipe.md")
    for act in (notebook.read, notebook.delete, lambda *where: notebook.create(*where, "changed")):
        with pytest.raises((InputError, NotFoundError)):
            act(notes, path)
    assert notes.sizes() == {}
    assert (sorted(each.name for each in home.iterdir()), (home / "x.md").read_text()) == (["notes", "x.md"], "private")


@pytest.mark.parametrize("once_ours", [False, True])
def test_what_a_person_wrote_is_read_but_never_changed(notes, once_ours):
    notebook.create(notes, "ours.md", "ours")
    if once_ours:
        notebook.create(notes, "mine.md", "ours")
    (notes.folder / "mine.md").write_bytes("mine é".encode("utf-16"))
    for act in (
        lambda: notebook.create(notes, "mine.md", "new"),
        lambda: notebook.delete(notes, "mine.md"),
        lambda: notebook.rename(notes, "mine.md", "other.md"),
        lambda: notes.move({"/memories/ours.md": "/memories/mine.md"}),
        lambda: notes.remove(["/memories/ours.md", "/memories/mine.md"]),
    ):
        with pytest.raises(InputError):
            act()
    assert (notebook.read(notes, "mine.md"), notebook.read(notes, "ours.md")) == ("mine é", "ours")


def test_a_failed_write_leaves_the_old_note_whole_and_still_ours(notes, monkeypatch):
    notebook.create(notes, "a.md", "old")
    replace_file = folder.replace_file

    def full(path, content):
        if path.name == "a.md":
            raise OSError(28, "No space left on device")
        replace_file(path, content)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr(folder, "replace_file", full)
        notebook.create(notes, "a.md", "new")
    assert notebook.read(notes, "a.md") == "old"
    notebook.delete(notes, "a.md")


def test_sizes_are_bounded(notes, monkeypatch):
    monkeypatch.setattr(folder, "MOST_NOTES", 1)
    notebook.create(notes, "a.md", "one")
    notebook.create(notes, "a.md", "two")
    for path, text in (("b.md", "x"), ("a.md", "x" * 40_001)):
        with pytest.raises(InputError, match="limit"):
            notebook.create(notes, path, text)
    (notes.folder / "huge.txt").write_text("x" * 200_000)
    assert list(notes.sizes()) == ["/memories/a.md"]
