from saidonce.core.checks.paths import Place


def test_a_projects_check_reaches_its_other_clones_and_no_other_repository(home):
    for name, remote in (("shop", "shop"), ("shop-2", "shop"), ("blog", "blog")):
        (home / name / ".git").mkdir(parents=True)
        (home / name / ".git/config").write_text(f'[remote "origin"]\n\turl = https://git.example/team/{remote}.git\n')
    assert [Place(str(home / name)).is_in(str(home / "shop")) for name in ("shop-2", "blog")] == [True, False]
