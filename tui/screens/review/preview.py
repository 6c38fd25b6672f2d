"""The diff beside the gate. A long file is slow to plan, so the diff follows the keys and never holds them up."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from saidonce.core.errors import EXPECTED, sentence_for

from ...shell.app import Shell
from ...widgets.diff import DiffPane
from ...widgets.rows import note

if TYPE_CHECKING:
    from saidonce.core.memory.plan import Plan

HEAD_START = 0.02
"""Seconds in which the rest of the screen is painted, before planning competes for the processor."""
PATIENCE = 0.25
"""Seconds for which the last diff may stay beside a wording that it does not belong to."""


class Preview(DiffPane):
    """`on_plan` is told of each plan that comes into view, and is given None while there is none."""

    def __init__(self, shell: Shell, on_plan: Callable[["Plan | None"], None]) -> None:
        super().__init__(id="diff", classes="framed")
        self._shell = shell
        self._on_plan = on_plan
        self._wanted: Callable[[], Plan] | None = None
        self._following = False

    def follow(self, plan: Callable[[], "Plan"] | None) -> None:
        """Show this plan soon, unless another is wanted by then. None stands for a wording that is still empty."""
        self._wanted = plan
        if not self._following:
            self._following = True
            self.run_worker(self._catch_up, group="preview")  # type: ignore[arg-type]

    async def _catch_up(self) -> None:
        waiting = self.set_timer(PATIENCE, self._wait)
        while self._following:
            await asyncio.sleep(HEAD_START)
            wanted, plan, remark = self._wanted, None, note("The diff follows as you type.", "quiet")
            try:
                plan = await self._shell.work(wanted) if wanted else None
            except EXPECTED as error:
                remark = note(sentence_for(error), "bad", "✗")
            self._following = wanted is not self._wanted
        waiting.stop()
        self._on_plan(plan)
        if plan:
            self.show_plan(plan, self._shell.config.places)
        else:
            self.show([remark], title="Diff")

    def _wait(self) -> None:
        if self._following:
            self.show([note("Working out the diff", "quiet", "…")], title="Diff")
            self._on_plan(None)
