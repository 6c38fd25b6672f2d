import pytest

from support.cli import run, run_json


@pytest.fixture
def checked():
    """Adds a rule with a check, and puts it in force. Gives the rule's id."""

    def add(text, *check, scope="user", apply=True):
        rule = run_json("add", text, "--scope", scope)["id"]
        run("check", rule, *check)
        if apply:
            run("apply", "--yes")
        return rule

    return add
