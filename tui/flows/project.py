"""Switching between one project and all of them."""

from ..dialogs.prompt import Option, Picker
from ..shell.app import Shell
from ..widgets.quotes import project_name


async def switch(shell: Shell) -> None:
    """From one project to all. From all, to one that the user picks: at first that of the working folder."""
    project: str | None = ""
    if not shell.project:
        known = await shell.work(shell.review.projects)
        projects = dict.fromkeys([*filter(None, [shell.opened_on]), *known])
        options = [Option(each, shell.config.places.shorten(each)) for each in projects]
        if not options:
            shell.tell("No project is known yet.", "quiet")
            return
        project = (
            options[0].value if len(options) == 1 else await shell.ask(Picker[str]("Show which project?", options))
        )
    if project is not None:
        shell.project = project
        await shell.changed()
        shell.tell(f"Showing {project_name(project) + ' only' if project else 'all projects'}.", "quiet")
