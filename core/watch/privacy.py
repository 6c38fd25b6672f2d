"""What the config file says of privacy, as it changes under a running watcher."""

from contextlib import suppress
from dataclasses import replace

from ..config import Config, Places, load_config
from ..errors import ConfigError
from ..files import signature


class Privacy:
    """A project that is excluded, or consent that is taken back, must hold at once. Other settings wait."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._signature = signature(places.config_file)
        self._exclude: tuple[str, ...] | None = None
        self._names_model = False
        self.withdrawn = False
        """The file named a model, and no longer does."""
        with suppress(ConfigError):
            self._names_model = load_config(places).distiller != "offline"

    def reread(self) -> None:
        """Raises `ConfigError` for as long as the file is broken, since nobody knows what it would rule out."""
        if (now := signature(self._places.config_file)) != self._signature:
            filed = load_config(self._places)
            names_model = filed.distiller != "offline"
            self.withdrawn = not names_model and (self._names_model or self.withdrawn)
            self._signature, self._exclude, self._names_model = now, filed.exclude, names_model

    def applied_to(self, config: Config) -> Config:
        exclude = config.exclude if self._exclude is None else self._exclude
        return replace(config, exclude=exclude, distiller="offline" if self.withdrawn else config.distiller)
