"""The offer of a model: what would be sent, and the user's answer, which the config file remembers."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from ..config import Config, is_set, save_setting
from ..model import Turn
from ..proposals.queue import MODEL
from ..review import Review
from .request import ScanRequest
from .run_distiller import unread_by
from .scanning import Scan

if TYPE_CHECKING:
    from ..llm import Offer


def is_open(config: Config) -> bool:
    """Whether the user has yet to say yes or no to a model. To name any distiller, `offline` too, is to answer."""
    return config.distiller == "offline" and not is_set(config.places, "distiller")


def backlog(review: Review, request: ScanRequest) -> list[Turn]:
    """The stored turns that no model has read, oldest first, with those of projects that are kept offline for now."""
    return unread_by(review.store, MODEL, Scan(review.config, review.store, request).wants)


def config_for(config: Config, offer: "Offer", ticked: Collection[str], unticked: Collection[str]) -> Config:
    """The config as it would be if the user agreed to this route, for the `ticked` projects and not the `unticked`.

    An entry of `offline_projects` stays as it was written, unless it covers a ticked project.
    """
    let_in = [project for project in ticked if config.keeps_offline(project)]
    entries = [
        entry
        for entry in config.offline_projects
        if not any(map(replace(config, offline_projects=(entry,)).keeps_offline, let_in))
    ]
    left = replace(config, offline_projects=tuple(entries))
    entries += [
        project and config.places.shorten(project) for project in sorted(unticked) if not left.keeps_offline(project)
    ]
    return replace(offer.applied_to(config), offline_projects=tuple(entries))


def save_answer(before: Config, after: Config) -> None:
    """Remember a yes or a no. The distiller is saved last: it is the consent, and the rest are its limits."""
    if after.offline_projects != before.offline_projects:
        save_setting(after.places, "offline_projects", list(after.offline_projects))
    if after.distiller == "command":
        save_setting(after.places, "model.command", after.model.command)
    save_setting(after.places, "distiller", after.distiller)


def without_model(config: Config) -> Config:
    return replace(config, distiller="offline")
