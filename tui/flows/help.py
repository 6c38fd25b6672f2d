"""The help and the palette, both drawn from the action table, and the choice of a theme."""

from collections.abc import Iterator

from saidonce import themes
from saidonce.core.config import save_setting

from ..actions import GROUPS, actions_of, groups_of
from ..dialogs.base import Reader
from ..dialogs.prompt import Option, Picker
from ..shell.app import Shell
from ..widgets.rows import BLANK, Row, labelled, note

KEY_COLUMN = 16
MARKS = (
    ("*", "Ready: said firmly, three times or more"),
    ("!", "It would weaken a safeguard, so it is never ready"),
    ("?", "Your words as you said them, which need an edit"),
    ("≠", "It conflicts with a line of memory"),
    ("~", "It refines, merges or retires a line of memory"),
    ("↺", "Memory says this already, and it was ignored"),
    ("@", "An agent wrote this to its own memory"),
    ("+", "It arrived during this review"),
)


async def show_help(shell: Shell) -> None:
    await shell.ask(Reader(f"Keys of {shell.place}", _help_rows(shell, shell.place)))


def _help_rows(shell: Shell, place: str) -> Iterator[Row]:
    for group in (*groups_of(place), "Dialogs"):
        yield note(group, "heading")
        for action in GROUPS[group]:
            keys = " ".join(shell.keymap.keys(action.name))
            yield labelled(
                f"  {keys or 'palette'}", action.help, max(KEY_COLUMN + 2, len(keys) + 3), "key" if keys else "faint"
            )
        yield BLANK
    if place == "Review":
        yield note("Marks in the queue", "heading")
        yield from (labelled(f"  {mark}", meaning, KEY_COLUMN + 2, "key") for mark, meaning in MARKS)
        yield BLANK
    yield note(f"Remap keys under [keys] in {shell.config.places.shorten(shell.config.places.config_file)}.", "quiet")


async def show_messages(shell: Shell) -> None:
    rows = shell.messages.past[::-1] or [note("None yet.", "quiet")]
    await shell.ask(Reader("Messages, newest first", rows, wide=True))


async def show_palette(shell: Shell) -> None:
    await shell.perform_chosen(_pick_action(shell, shell.place))


async def _pick_action(shell: Shell, place: str) -> str | None:
    """The actions that have no key come first, since this is their only home."""
    hidden = {"palette", *(action.name for group in ("Moving", "Always") for action in GROUPS[group])}
    actions = [action for action in actions_of(place) if action.name not in hidden]
    actions.sort(key=lambda action: bool(shell.keymap.keys(action.name)))
    options = [
        Option(action.name, action.help, " ".join(shell.keymap.keys(action.name)), not shell.why_not(action.name))
        for action in actions
    ]
    return await shell.ask(Picker("Palette", options))


async def pick_theme(shell: Shell) -> None:
    before = shell.theme
    name = await shell.ask(
        Picker("Theme", [Option(name, name) for name in themes.NAMES], current=before, highlighted=shell.use_theme)
    )
    shell.use_theme(name or before)
    if name:
        await shell.work(save_setting, shell.config.places, "theme", name)
        shell.tell(f"Saved the {name} theme.")
