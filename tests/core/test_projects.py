import pytest

from saidonce.core.projects import project_of


def linked(folder, target):
    (folder / "src").mkdir(parents=True)
    (folder / ".git").write_text(f"gitdir: {target}\n")
    return folder


def test_subfolders_count_as_their_repository_even_when_they_are_gone(project):
    assert project_of(project / "src" / "deleted") == str(project)


def test_a_worktree_counts_as_its_repository(project, home):
    assert project_of(linked(home / "fix", project / ".git/worktrees/fix") / "src") == str(project)
    assert project_of(linked(home / "code/near", "../shop/.git/worktrees/near")) == str(project)


def test_an_agents_worktree_is_known_by_its_name_on_any_machine():
    assert project_of("/absent/shop/.claude/worktrees/fix/src") == "/absent/shop"


def test_a_submodule_is_a_project_of_its_own(project):
    assert project_of(linked(project / "vendor", "../.git/modules/vendor") / "src") == str(project / "vendor")


def test_a_link_leads_to_the_same_project(project, home):
    (home / "link").symlink_to(project)
    assert project_of(home / "link") == str(project)


@pytest.mark.parametrize("folder", ["", "/absent/notes", "C:\\code\\shop", "/a\0b"])
def test_a_folder_outside_any_repository_is_its_own_project(folder):
    assert project_of(folder) == folder
