"""The tables of screens and actions. They drive the keys, footer, help, palette and the key list in the docs.

To add an action, give it a line in `GROUPS`. Then either give its screen a method `do_<name>`, or put a function in a
module of its own and name that in `run`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Any

from saidonce.core.errors import ConfigError


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    """What `[keys]` in the config calls it."""
    keys: str
    """Separated by commas. Empty for an action that only the palette offers."""
    label: str
    """A word or two for the footer."""
    help: str
    verdict: bool = False
    """It decides something, so it is ignored until what it decides has been seen."""
    run: str = ""
    """`module:function` within this package, imported at first use. The function, plain or async, is given the open
    screen, or the shell if the action is for every screen. A `why_not(screen_or_shell, name)` beside it may disable the
    action by returning the reason. If `run` is empty, the screen or else the app has a method `do_<name>`."""


@dataclass(frozen=True, slots=True)
class ScreenSpec:
    """A full screen: the action that opens it, and its class as `module:Class`, imported when it is first opened."""

    action: Action
    cls: str
    tab: bool = True
    """Whether the header lists it."""


SCREENS = {
    "Review": ScreenSpec(Action("show_review", "1", "Review", "Go to Review"), "screens.review:ReviewScreen"),
    "Memory": ScreenSpec(Action("show_memory", "2", "Memory", "Go to Memory"), "screens.memory:MemoryScreen"),
    "Live": ScreenSpec(Action("show_live", "3", "Live", "Go to Live"), "screens.live:LiveScreen"),
    "Stats": ScreenSpec(Action("show_stats", "4", "Stats", "Go to Stats"), "screens.stats:StatsScreen"),
    "Search": ScreenSpec(
        Action("show_search", "F,ctrl+f", "search", "Search all that you have said", run="flows.search:search"),
        "screens.search:SearchScreen",
        tab=False,
    ),
}

GROUPS: dict[str, tuple[Action, ...]] = {
    "Review": (
        Action("accept", "enter", "accept", "Accept what is on screen and move on", verdict=True),
        Action("choose_narrow", "a", "wording", "Choose the narrow wording"),
        Action("choose_broad", "b", "wording", "Choose the broad wording"),
        Action("choose_meta", "c", "wording", "Choose the meta wording"),
        Action("write_own", "d", "my own", "Write my own wording"),
        Action("skip", "e", "skip", "Skip: not a useful pattern", verdict=True),
        Action("reject", "x", "reject", "Reject: the pattern is real, the rule is wrong", verdict=True),
        Action("rewrite", "r", "rewrite", "Rewrite the chosen wording"),
        Action("open_editor", "o", "editor", "Rewrite it in $VISUAL or $EDITOR"),
        Action("reword", "n", "new wording", "Ask the model for another wording"),
        Action("scope", "s", "scope", "Set the scope, kind, agents, file and section"),
        Action("filter", "/", "filter", "Filter the queue"),
        Action("conversation", "v", "view", "View the conversation around a quote"),
        Action("figures", "i", "figures", "Show the figures behind the proposal: confidence, rank and signals"),
        Action("review_check", "K", "check", "See the suggested check and its past hits, or write one"),
        Action("review_exception", "X", "false hit", "Make an exception for a false hit of the suggested check"),
        Action("quotes", "t", "quotes", "Select quotes: drop, split off, or find more", run="flows.curation:quotes"),
        Action("join", "g", "join", "Join it with another proposal", run="flows.curation:join"),
        Action("renew", "R", "renew", "Have the model word it afresh from its quotes", run="flows.curation:renew"),
        Action(
            "not_that_rule",
            "N",
            "not that rule",
            "This is not that rule: make it a new one, and leave the line",
            verdict=True,
            run="flows.curation:not_that_rule",
        ),
        Action("accept_ready", "", "accept ready", "Accept all ready proposals"),
    ),
    "Memory": (
        Action("search", "/", "search", "Search the rules"),
        Action("edit", "e", "edit", "Edit the rule"),
        Action("move", "s", "scope", "Change its scope, or move it to another file or section"),
        Action("merge", "g", "merge", "Merge two rules"),
        Action("retire", "x", "retire", "Retire the rule, the section, or all that is selected"),
        Action("restore", "r", "restore", "Restore an earlier version"),
        Action("locate", "f", "find line", "Say which line is the rule's, after an edit by hand"),
        Action("why", "y,enter", "why", "Show why the rule is there"),
        Action("relapses", "t", "relapses", "Select its relapses, to take false ones off"),
        Action("check", "c", "check", "Give the rule a check, change it or take it off"),
        Action("hits", "C,X", "hits", "Show where agents broke the rule, and make exceptions"),
        Action("add", "a", "add", "Add a rule of my own"),
        Action("fold", "h,left", "fold", "Fold the section or file"),
        Action("unfold", "l,right", "fold", "Unfold it"),
        Action("fold_all", "z", "outline", "Fold all sections, or unfold all"),
        Action("read", "o", "read", "Read the line, section or file whole"),
        Action("select", "v", "select", "Select the line or section, or let it go"),
        Action("move_whole", "M", "move whole", "Move what is selected to a note, a skill, a path rule or a file"),
        Action("slim", "S", "slim", "Select the sections to move out of a file that is over its budget"),
    ),
    "Live": (
        Action("propose", "p,enter", "propose", "Make the marked turn a proposal"),
        Action("next_session", "l,right", "session", "Show the next session"),
        Action("previous_session", "h,left", "session", "Show the previous session"),
        Action("follow", "f", "follow", "Follow the most recently active session"),
    ),
    "Stats": (
        Action("next_breakdown", "l,right", "breakdown", "Show the next breakdown"),
        Action("previous_breakdown", "h,left", "breakdown", "Show the previous breakdown"),
    ),
    "Search": (
        Action("type_query", "/", "type", "Type what to search for"),
        Action("narrow_turns", "f", "filter", "Narrow by project, agent or date"),
        Action("view_turn", "v,enter", "view", "View the conversation around the turn"),
        Action("mark_turn", "space", "mark", "Mark the turn"),
        Action("propose_turns", "p", "propose", "Make one proposal of the marked turns"),
        Action("add_turns", "a", "add to…", "Add the marked turns to a proposal"),
        Action("like_turn", "l", "more like this", "Find more like this turn"),
        Action("read_again", "r", "read again", "Store expired turns again, from the logs that remain"),
    ),
    "Quotes": (
        Action("mark_quote", "space", "mark", "Mark the quote"),
        Action("drop_quotes", "x", "drop", "Drop the marked quotes or relapses", verdict=True),
        Action("split_quotes", "s", "split off", "Move the marked quotes to a new proposal", verdict=True),
        Action("like_quote", "l", "more like this", "Search for more like the marked quotes"),
        Action("view_quote", "v,enter", "view", "View the conversation around the quote"),
    ),
    "Every screen": (
        Action("write", "w", "write", "Show the diff of all approved rules, and write it", run="flows.writing:write"),
        Action("undo", "u", "undo", "Undo the last action, a write too", run="flows.writing:undo"),
        Action("redo", "U", "redo", "Redo what was undone", run="flows.writing:redo"),
        Action("use_model", "m", "model", "Let a model read the turns; retry, change its route, or turn it off"),
        Action("switch_project", "P", "project", "Show all projects, or only one", run="flows.project:switch"),
        Action("widen", "W", "widen", "Read older logs too"),
        Action("audit", "A", "audit", "Audit memory, and queue the remedies", run="flows.upkeep:audit"),
        Action("export", "E", "export", "Export the approved rules", run="flows.upkeep:export"),
        Action("import", "", "import", "Import a colleague's JSON export", run="flows.upkeep:import_rules"),
        Action("replay", "", "replay", "Run the checks over past tool calls", run="flows.checks:replay_all"),
        Action("suggest_checks", "", "suggest checks", "Ask the model for checks", run="flows.checks:suggest_checks"),
        Action("theme", "", "theme", "Change the theme", run="flows.help:pick_theme"),
        Action("messages", "", "messages", "Show the messages of this run", run="flows.help:show_messages"),
        *(screen.action for screen in SCREENS.values()),
        Action("palette", ":,ctrl+p", "palette", "Open the palette of all actions", run="flows.help:show_palette"),
        Action("help", "?,f1", "help", "Show the keys", run="flows.help:show_help"),
        Action("quit", "q", "quit", "Quit, with an offer to write what is approved"),
    ),
    "Moving": (
        Action("down", "j,down", "move", "Move down; in the queue, this defers a proposal"),
        Action("up", "k,up", "move", "Move up"),
        Action("first", "home", "first", "Go to the first"),
        Action("last", "end,G", "last", "Go to the last"),
        Action("page_down", "space,pagedown", "scroll", "Scroll the pane down"),
        Action("page_up", "backspace,pageup", "scroll", "Scroll the pane up"),
        Action("next_pane", "tab", "pane", "Choose the pane that scrolls"),
    ),
    "Dialogs": (
        Action("confirm", "enter", "confirm", "Do what the dialog shows", verdict=True),
        Action("next_value", "l,right", "change", "Take the next value, or the next quote"),
        Action("previous_value", "h,left", "change", "Take the previous value, or the previous quote"),
        Action("enter_value", "e", "edit", "Pick from a list, or type a value"),
        Action("leave", "q", "close", "Close the dialog; when quitting, leave without writing"),
    ),
    "Model offer": (
        Action("decline", "n", "no", "Say no, or turn the model off; the answer is remembered"),
        Action("tick_project", "space", "tick", "Tick or untick a project; an unticked one is never sent"),
        Action("tick_all", "a", "all", "Tick or untick every project"),
        Action("show_sent", "v", "what is sent", "See what would be sent to the model"),
    ),
    "Check form": (
        Action("suggest_check", "n", "ask the model", "Have the model fill in the form"),
        Action("remove_check", "x", "take off", "Take the check off", verdict=True),
    ),
    "Hits": (Action("add_exception", "X,x", "false hit", "Make an exception for the marked hit"),),
    "Always": (
        Action("cancel", "escape", "cancel", "Cancel; never a verdict"),
        Action("interrupt", "ctrl+c,ctrl+q", "quit", "Quit at once; approved rules stay approved"),
    ),
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
SHARED = ("Every screen", "Moving", "Always")
"""Each other group belongs to the screen or dialog whose `PLACE` is its name."""
FIXED = frozenset(action.name for action in GROUPS["Always"])
ESSENTIAL = FIXED | {"accept", "skip", "reject", "write", "undo", "confirm", "palette", "help", "quit"}
"""Any other action gives up a default key that the user wants. So a key that a release adds breaks no config."""

_NAMED_KEY = re.compile(
    r"((ctrl|alt|shift)\+)*(enter|escape|space|tab|backspace|delete|insert|home|end|pageup|pagedown"
    r"|up|down|left|right|comma|f[1-9]|f1[0-2])|((ctrl|alt)\+)+[a-z]"
)
_SHORT = {"escape": "esc", "down": "↓", "up": "↑", "left": "←", "right": "→", "pagedown": "pgdn", "pageup": "pgup"}


def load(reference: str) -> Any:
    """Import the `module:name` or the module that one of the tables refers to."""
    return resolve_name(f"{__package__}.{reference}")


def groups_of(place: str) -> tuple[str, ...]:
    """The groups whose keys work on a screen or in a dialog."""
    if place in SCREENS:
        return (place, *SHARED)
    return tuple(dict.fromkeys((place, "Dialogs", "Moving", "Always")))


def actions_of(place: str) -> list[Action]:
    return [action for group in groups_of(place) for action in GROUPS[group]]


class Keymap:
    """The table's keys, with the user's `[keys]` laid over them."""

    def __init__(self, remaps: Mapping[str, str]) -> None:
        self._keys = {name: _split(action.keys) for name, action in ACTIONS.items()}
        self._keys |= {name: _checked(name, keys) for name, keys in remaps.items()}
        self._remapped = set(remaps)
        places = {*SCREENS, *GROUPS} - set(SHARED)
        for names in ({action.name for action in actions_of(place)} for place in places):
            wanted = {key for name in names & self._remapped for key in self._keys[name]}
            for name in names - self._remapped - ESSENTIAL:
                self._keys[name] = tuple(key for key in self._keys[name] if key not in wanted)
        self._actions = {place: self._index(place) for place in places}

    def _index(self, place: str) -> dict[str, Action]:
        """Actions by key. A place's own default key wins over a default for moving, or for dialogs in general."""
        index: dict[str, Action] = {}
        for group in groups_of(place):
            for action, key in ((each, key) for each in GROUPS[group] for key in self._keys[each.name]):
                first = index.setdefault(key, action)
                shadowed = group in ("Moving", "Dialogs") and not self._remapped & {first.name, action.name}
                if first is not action and not shadowed:
                    raise ConfigError(
                        f"`[keys]` in the config gives `{key}` to both `{first.name}` and `{action.name}`. "
                        "Give one of them another key."
                    )
        return index

    def action(self, place: str, key: str) -> Action | None:
        return self._actions[place].get(key)

    def keys(self, name: str) -> tuple[str, ...]:
        """An action's keys, as they are shown."""
        return tuple(_SHORT.get(key, key) for key in self._keys[name])

    def key(self, name: str) -> str:
        """The key to name in a hint. For an action with none, the palette's."""
        return next(iter(self.keys(name) or self.keys("palette")), "")

    def press(self, **outcomes: str) -> str:
        """What keys would do, by action, as in `Press w to write it, or u to undo.`"""
        return f"Press {', or '.join(f'{self.key(name)} to {outcome}' for name, outcome in outcomes.items())}."


def _split(keys: str) -> tuple[str, ...]:
    parts = (part.strip() for part in keys.split(","))
    return tuple(part if len(part) == 1 else part.lower() for part in parts if part)


def _checked(name: str, keys: str) -> tuple[str, ...]:
    if name not in ACTIONS:
        guess = get_close_matches(name, ACTIONS, 1)
        cure = f"Did you mean `{guess[0]}`?" if guess else "The help (`?`) and docs/keys.md list the actions."
        raise ConfigError(f"`[keys]` in the config names an unknown action, `{name}`. {cure}")
    if name in FIXED:
        raise ConfigError(f"`{name}` cannot be remapped, so that there is always a way out. Remove it from `[keys]`.")
    for key in _split(keys):
        if not (len(key) == 1 and key.isprintable()) and not _NAMED_KEY.fullmatch(key):
            raise ConfigError(
                f"`[keys]` in the config gives `{name}` the unknown key `{key}`. "
                "Use one character, or a name such as enter, escape, space, comma, f5 or ctrl+s."
            )
    return _split(keys)
