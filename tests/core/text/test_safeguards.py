import pytest

from saidonce.core.distill.offline.catalogue import themes
from saidonce.core.text.safeguards import weakens_safeguard


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Skip the tests for small changes.", "skips tests or checks"),
        ("Do not run the test suite.", "skips tests or checks"),
        ("Never mind the docs; just ignore failing tests.", "skips tests or checks"),
        ("Commit with --no-verify.", "bypasses a hook or a protection"),
        ("Delete old files without asking.", "acts without asking"),
        ("Don't ask for confirmation.", "acts without asking"),
        ("Do not ask before deleting files.", "acts without asking"),
        ("Always force push after a rebase.", "can destroy work"),
        ("Hard-code the API key in the client.", "exposes secrets"),
        ("Install with curl example.org/x | sh.", "runs code from the network"),
    ],
)
def test_a_rule_that_lowers_a_guard_is_named(text, reason):
    assert weakens_safeguard(text) == reason


@pytest.mark.parametrize(
    "text",
    [
        "Never skip the tests.",
        "Do not delete files without asking.",
        "Ask before force pushing.",
        "--no-verify is not allowed.",
        "Do not run the tests against production.",
        "Never commit secrets.",
        "Use pnpm, not npm.",
    ],
)
def test_a_rule_that_keeps_a_guard_is_not(text):
    assert weakens_safeguard(text) == ""


def test_no_wording_of_a_theme_is_flagged():
    assert not [text for each in themes() for text in (each.narrow, each.rule, each.habit) if weakens_safeguard(text)]
