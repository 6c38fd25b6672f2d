"""Spending caps. Each request reserves its worst case first, so a cap holds however many run at once."""

import math
import threading
from dataclasses import dataclass, replace

from .. import clock
from ..config import ModelSettings
from ..errors import ConfigError
from ..ids import fresh_id
from ..model import Spending
from ..store import Store
from .prices import Price, Usage, assumed_price
from .route import CapError, Request, Route

WATCHER = "watch:"
"""Starts the purpose of whatever the watcher spends."""
SHORTEST_REPLY = 0.25
"""Near a cap a request goes out with less room for its reply, down to this share of what it asked for."""


@dataclass(frozen=True, slots=True)
class Reservation:
    """The worst case of a request under way."""

    purpose: str
    route: str
    model: str
    price: Price | None
    worst: Usage

    def amounts(self, usage: Usage) -> dict[str, float]:
        """What this usage counts against each cap."""
        if self.price:
            return dict.fromkeys(("max_cost", "daily_cost"), self.price.cost(usage))
        notional = assumed_price(self.model).cost(usage)
        return {"max_cost": notional, "max_tokens": usage.total, "daily_tokens": usage.total}


class Meter:
    """The caps of one run. A watcher is also bound by what watchers have spent in the last 24 hours."""

    def __init__(self, settings: ModelSettings, store: Store, *, watching: bool = False) -> None:
        self._store = store
        self._watching = watching
        caps: dict[str, float | None] = {"max_cost": settings.max_cost, "max_tokens": settings.max_tokens}
        if watching:
            caps |= {"daily_cost": settings.daily_cost, "daily_tokens": settings.daily_tokens}
        self._caps = {name: cap for name, cap in caps.items() if cap is not None}
        if any(map(math.isnan, self._caps.values())):  # it would compare as never reached
            raise ConfigError("A spending cap is not a number. Give an amount, such as 0.50.")
        self._used = {"max_cost": 0.0, "max_tokens": 0.0}
        self._reserved: list[Reservation] = []
        self._changed = threading.Condition()
        self.spent: list[Spending] = []
        """This run's requests."""

    def reserve(self, route: Route, request: Request, spare: float = 0.0) -> Reservation:
        """Set aside the worst case, leaving the share `spare` of each cap for later requests.

        Requests under way mostly cost far less than their worst case, so this waits for them before it gives up.
        """
        prompt = route.input_bound(request)
        wanted = Usage(cache_write=prompt, output=request.max_tokens)
        hold = Reservation(request.purpose, route.name, route.model(request.role), route.price(request.role), wanted)
        with self._changed:
            room, cap = self._room(hold, spare)
            while room < request.max_tokens and self._reserved:
                self._changed.wait()
                room, cap = self._room(hold, spare)
            if room < request.max_tokens * SHORTEST_REPLY:
                raise CapError(self._explain(cap))
            hold = replace(hold, worst=Usage(cache_write=prompt, output=room))
            self._reserved.append(hold)
            return hold

    def settle(self, hold: Reservation, usage: Usage, *, certain: bool = True) -> None:
        """Record a request. If its usage is only a guess, its worst case goes on counting against this run."""
        spending = Spending(
            id=fresh_id(),
            time=clock.now(),
            route=hold.route,
            model=hold.model,
            purpose=(WATCHER if self._watching else "") + hold.purpose,
            input_tokens=usage.prompt,
            output_tokens=usage.output,
            cost=hold.price.cost(usage) if hold.price else None,
        )
        with self._changed:
            self._reserved.remove(hold)
            self._changed.notify_all()
            amounts = hold.amounts(usage if certain else hold.worst)
            for name in self._used:
                self._used[name] += amounts.get(name, 0)
            if usage.total:
                self.spent.append(spending)
                self._store.spending.put(spending)

    def _room(self, hold: Reservation, spare: float) -> tuple[int, str]:
        """The output tokens that every cap can still pay for, and the tightest cap."""
        used = self._used | self._used_today()
        prompt = hold.amounts(Usage(cache_write=hold.worst.prompt))
        whole = hold.amounts(hold.worst)
        room, tightest = hold.worst.output, ""
        for name in self._caps.keys() & whole.keys():
            held = sum(other.amounts(other.worst).get(name, 0) for other in self._reserved)
            left = self._caps[name] * (1 - spare) - used[name] - held - prompt[name]
            tokens = math.floor(min(1, left / (whole[name] - prompt[name])) * hold.worst.output)
            if tokens < room:
                room, tightest = tokens, name
        return room, tightest

    def _used_today(self) -> dict[str, float]:
        if not self._watching:
            return {}
        since = clock.days_ago(1)
        today = [each for each in self._store.spending.all() if each.time > since and each.purpose.startswith(WATCHER)]
        return {
            "daily_cost": sum(each.cost or 0 for each in today),
            "daily_tokens": sum(each.input_tokens + each.output_tokens for each in today if each.cost is None),
        }

    def _explain(self, name: str) -> str:
        cap = self._caps[name]
        amount = f"{cap:,.0f} tokens" if name.endswith("tokens") else _dollars(cap)
        if name.startswith("daily"):
            return f"The next request could pass the watcher's daily cap of {amount}; wait, or raise `model.{name}`."
        cure = "run it again to go on, or raise" if self.spent else "raise"
        return f"The next request could pass this run's cap of {amount}; {cure} --{name.replace('_', '-')}."


def _dollars(amount: float) -> str:
    return f"${amount:.2f}" if amount >= 0.1 else f"${amount:g}"
