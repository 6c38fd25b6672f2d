import os
from dataclasses import replace

import pytest

from saidonce.core.config import Config, Places, load_config, save_setting
from saidonce.core.errors import ConfigError


def write(config, content):
    config.places.state.mkdir(exist_ok=True)
    config.places.config_file.write_bytes(content if isinstance(content, bytes) else content.encode())


def test_no_file_gives_the_offline_defaults(config):
    assert load_config() == config
    assert config.distiller == "offline"


def test_the_environment_beats_the_file(config, monkeypatch):
    write(config, 'theme = "light"\ndistiller = "command"\n[model]\nmax_cost = 2\n')
    monkeypatch.setenv("SAIDONCE_DISTILLER", "offline")
    loaded = load_config()
    assert (loaded.theme, loaded.distiller, loaded.model.max_cost) == ("light", "offline", 2)


def test_agents_folders_follow_their_own_variables(home):
    places = Places.from_environment({"HOME": str(home), "CLAUDE_CONFIG_DIR": "/c", "GEMINI_CLI_HOME": "/g"})
    assert list(map(str, (places.claude, places.codex, places.gemini))) == ["/c", f"{home}/.codex", "/g/.gemini"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(config, encoding):
    write(config, 'theme = "light"\r\n'.encode(encoding))
    assert load_config().theme == "light"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("theme = ", "not valid TOML"),
        ('exlude = ["x"]', "Did you mean `exclude`"),
        ("[model]\nprice = 1", "unknown setting, `model.price`"),
        ('exclude = "x"', "`exclude` in"),
        ("[model]\nmax_cost = -1", "`model.max_cost` in"),
        ("[model]\ntimeout = inf", "`model.timeout` in"),
        ("retention_days = nan", "`retention_days` in"),
        ('folders = [""]', "`folders` in"),
        ('distiller = "gpt"', "`distiller` in"),
        (b"theme = '\xe9'", "not UTF-8"),
    ],
)
def test_a_broken_config_names_its_cause(config, content, cause):
    write(config, content)
    with pytest.raises(ConfigError, match=cause):
        load_config()


def test_saving_keeps_the_users_comments(config):
    write(config, '# mine\ntheme = "light"  # easier by day\n')
    save_setting(config.places, "model.command", "claude")
    assert config.places.config_file.read_text().startswith('# mine\ntheme = "light"  # easier by day\n')
    assert load_config().model.command == "claude"


@pytest.mark.parametrize("pattern", ["~/work/secret", "~/work/secret/", "secret", "~/work", "*/sec*"])
def test_a_project_is_excluded_by_path_name_or_glob(config, home, pattern):
    excluding = Config(places=config.places, exclude=(pattern,))
    assert excluding.excludes(str(home / "work" / "secret"))
    assert not excluding.excludes(str(home / "play" / "open"))


def test_a_named_pipe_in_place_of_the_config_is_refused(config):
    config.places.state.mkdir()
    os.mkfifo(config.places.config_file)
    with pytest.raises(ConfigError, match="not a regular file"):
        load_config()


@pytest.mark.parametrize("pattern", ["~/link/shop", "~/link/*"])
def test_a_project_is_excluded_through_a_symlink(config, home, project, pattern):
    (home / "link").symlink_to(project.parent)
    config = replace(config, exclude=(pattern,))
    assert config.excludes(str(project))
    assert not config.excludes(str(home / "other"))


def test_excluding_a_subfolder_excludes_its_repository_alone(config, project):
    excluding = Config(places=config.places, exclude=(str(project / "private"),))
    assert [excluding.excludes(str(each)) for each in (project, project.with_name("blog"))] == [True, False]


@pytest.mark.parametrize("entry", ["~/client", "$HOME/client"])
def test_exclude_covers_deleted_worktrees_that_lay_in_a_common_folder(config, home, entry):
    config = replace(config, exclude=(entry,))
    names = ("client-fix", "fix/client/src", "clients/fix", "blog/src/client")
    assert [config.excludes(str(home / "worktrees" / name)) for name in names] == [True, True, False, False]
