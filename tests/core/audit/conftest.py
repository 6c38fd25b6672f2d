import pytest

from saidonce.core.review import Review


@pytest.fixture
def review(config, store, project, monkeypatch):
    """A review, with the project as the working folder."""
    monkeypatch.chdir(project)
    return Review(config, store)
