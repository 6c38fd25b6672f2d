import pytest

from saidonce.core.errors import ConfigError
from saidonce.tui.actions import ACTIONS, GROUPS, SCREENS, Action, Keymap, load
from saidonce.tui.app import SaidonceApp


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


@pytest.mark.parametrize("group", [*SCREENS, "Every screen"])
def test_every_action_has_a_handler(group):
    owner = load(SCREENS[group].cls) if group in SCREENS else SaidonceApp
    for action in set(GROUPS[group]) - {screen.action for screen in SCREENS.values()}:
        assert callable(load(action.run) if action.run else getattr(owner, f"do_{action.name}"))


def test_a_dialogs_own_keys_win_over_those_for_moving(monkeypatch):
    mark = Action("mark_it", "space", "mark", "Mark it")
    monkeypatch.setitem(GROUPS, "Marking", (mark,))
    monkeypatch.setitem(ACTIONS, mark.name, mark)
    keymap = Keymap({})
    assert [keymap.action("Marking", key).name for key in ("space", "pagedown", "q")] == [
        "mark_it",
        "page_down",
        "leave",
    ]


def test_a_key_that_i_have_given_away_is_taken_from_the_action_that_has_it_by_default():
    keymap = Keymap({"skip": "i", "accept": "P,enter"})
    assert [keymap.action("Review", key).name for key in ("i", "P")] == ["skip", "accept"]
    assert keymap.keys("figures") == () and keymap.key("figures") == ":"
