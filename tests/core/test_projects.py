from dataclasses import replace

import pytest

from saidonce.core.projects import checkout_of, likely_project, project_of, same_project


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


def repository(folder, remote="", config=""):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/config").write_text(f'{config}[remote "origin"]\n\turl = {remote}\n' if remote else config)
    return str(folder)


def registered(git, tree, branch):
    """A worktree on git's record."""
    record = git / "worktrees" / tree.name
    record.mkdir(parents=True)
    (record / "gitdir").write_text(f"{tree}/.git\n")
    (record / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
    return record


DELETED = [
    "code/shop.worktrees/feat/a/src",
    "code/shop-worktrees/a",
    "code/worktrees/shop/a",
    ".codex/worktrees/1f2e/shop",
    ".cursor/worktrees/shop/a",
    ".claude-worktrees/shop/a",
    "conductor/workspaces/shop/oslo",
]


@pytest.mark.parametrize("folder", DELETED)
def test_a_deleted_worktree_counts_as_its_repository(project, home, folder):
    assert project_of(home / folder) == str(project)


@pytest.mark.parametrize("pattern", ["~/code/shop", "shop"])
@pytest.mark.parametrize("folder", [*DELETED, "code/shop-fix-login"])
def test_exclude_covers_deleted_worktrees_as_an_earlier_release_stored_them(config, project, home, folder, pattern):
    config = replace(config, exclude=(pattern,))
    assert config.excludes(str(home / folder))
    assert not config.excludes(repository(home / "code/shop-api"))
    assert not config.excludes(str(home / "code/shopping"))


def test_a_deleted_sibling_is_only_likely_to_be_a_worktree(config, project, home):
    gone = str(home / "code/shop-secret")
    assert (project_of(gone), likely_project(gone)) == (gone, str(project))
    assert not replace(config, exclude=(gone,)).excludes(str(project))


def test_git_remembers_a_deleted_worktree_of_any_name(project, home):
    registered(project / ".git", home / "code/hotfix", "fix")
    assert project_of(home / "code/hotfix/src") == str(project)


def test_a_bare_repository_goes_by_the_worktree_of_its_default_branch(home):
    bare = home / "shop.git"
    trees = [linked(home / name, registered(bare, home / name, name)) for name in ("fix", "trunk")]
    (bare / "objects").mkdir()
    (bare / "config").write_text("[core]\n\tbare = true\n")
    (bare / "HEAD").write_text("ref: refs/heads/trunk\n")
    assert {project_of(each) for each in (*trees, bare)} == {str(trees[1])}
    assert checkout_of(trees[0] / "src") == str(trees[0])


@pytest.mark.parametrize("remote", ["https://Example.org/team/shop", "ssh://git@example.org:22/team/shop.git/", "../a"])
def test_clones_are_one_project(config, home, remote):
    one, other = repository(home / "a", "git@example.org:team/shop.git"), repository(home / "b", remote)
    assert same_project(one, other)
    assert replace(config, exclude=("~/a",)).excludes(other)
    assert not same_project(one, repository(home / "c", "git@example.org:team/blog.git"))
    assert not same_project(repository(home / "d"), repository(home / "e"))


@pytest.mark.parametrize("spelling", ["c:/code/shop/", "\\\\?\\C:\\code\\shop", "C:\\Code\\Shop", "/mnt/c/code/shop"])
def test_spellings_of_one_path_are_one_project(spelling):
    assert same_project(project_of(spelling), "C:\\code\\shop")


def test_a_dotfiles_repository_is_only_the_home_folders_project(home):
    repository(home)
    (home / "notes").mkdir()
    assert (project_of(home), project_of(home / "notes")) == (str(home), str(home / "notes"))
