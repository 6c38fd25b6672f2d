"""Finding a record by the start of its id, as git does."""

from collections.abc import Iterable

from ..errors import NotFoundError


def resolve_id(wanted: str, ids: Iterable[str], noun: str, command: str) -> str:
    found = [each for each in ids if wanted and each.startswith(wanted)]
    if wanted in found:
        return wanted
    if not found:
        raise NotFoundError(f"No {noun} has the id `{wanted}`. `saidonce {command}` shows the ids.")
    if len(found) > 1:
        raise NotFoundError(f"`{wanted}` starts the ids of {len(found)} {noun}s. Give more of it.")
    return found[0]
