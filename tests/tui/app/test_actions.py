import pytest

from saidonce.core.errors import ConfigError
from saidonce.tui.actions import GROUPS, Keymap
from saidonce.tui.app import SaidonceApp
from saidonce.tui.screens.live import LiveScreen
from saidonce.tui.screens.review import ReviewScreen


@pytest.mark.parametrize(
    ("remap", "words"),
    [
        ({"acept": "y"}, "Did you mean `accept`"),
        ({"accept": "yes"}, "unknown key `yes`"),
        ({"accept": "u"}, "gives `u` to both `accept` and `undo`"),
        ({"reject": "escape"}, "both `reject` and `cancel`"),
        ({"cancel": "z"}, "cannot be remapped"),
    ],
)
def test_a_bad_remap_is_refused_by_name(remap, words):
    with pytest.raises(ConfigError, match=words):
        Keymap(remap)


def test_keys_can_be_swapped_and_reused_on_another_screen():
    keymap = Keymap({"skip": "x", "reject": "e, F5", "follow": "e"})
    assert [keymap.action("Review", key).name for key in ("x", "e", "f5")] == ["skip", "reject", "reject"]
    assert keymap.action("Live", "e").name == "follow"


@pytest.mark.parametrize(
    ("group", "owner"), [("Review", ReviewScreen), ("Live", LiveScreen), ("Every screen", SaidonceApp)]
)
def test_every_action_has_a_handler(group, owner):
    assert [action.name for action in GROUPS[group] if not hasattr(owner, f"do_{action.name}")] == []
