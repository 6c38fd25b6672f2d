"""Every test runs in a scratch home with a clean environment, so no real log, memory file or key is in reach."""

import os

import pytest
from hypothesis import HealthCheck, settings

from saidonce.core.config import Config, Places
from saidonce.core.store import Store

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in list(os.environ):
        if not name.startswith(("PYTEST_", "TEXTUAL_SNAPSHOT")):
            monkeypatch.delenv(name)
    clean = {"HOME": folder, "SAIDONCE_HOME": folder / "state", "LANG": "C.UTF-8", "TZ": "UTC", "USER": "dev"}
    # An empty PATH keeps an installed `claude` or `codex` out of reach. Start programs by their full path.
    for name, value in (clean | {"PATH": tmp_path / "bin"}).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def config(home):
    return Config(places=Places.under(home))


@pytest.fixture
def store(config):
    return Store(config.places.state)


@pytest.fixture
def project(home):
    """An empty repository."""
    folder = home / "code" / "shop"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def review(config, store):
    from saidonce.core.review import Review

    return Review(config, store)
