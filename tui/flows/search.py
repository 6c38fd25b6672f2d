"""Going to the Search screen, which is imported only then, since it loads numpy."""

from typing import TYPE_CHECKING, cast

from ..shell.app import Shell

if TYPE_CHECKING:
    from ..screens.search import SearchScreen


async def go_to_search(shell: Shell) -> "SearchScreen":
    came_from = shell.place
    await shell.show("Search")
    screen = cast("SearchScreen", shell.view)
    if came_from != "Search":
        screen.begin(came_from)
    return screen


async def search(shell: Shell) -> None:
    await (await go_to_search(shell)).start_typing()
