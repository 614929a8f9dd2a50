"""Tells their failure from ours, so that an outage here never records healthy sites as dead."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from everytab_assets.model.errors import OurFaultError

MOST_UNEXPLAINED = 25
"""So many hosts failing, with no sign that anything works, are no coincidence."""
_GRACE_S = 0.05

Note = Callable[[str], None]
"""Tells the operator what the stage is waiting for."""


class Vigil:
    """Watches one thing that all requests rely on. A failure counts only once that thing is seen to work after it."""

    def __init__(
        self,
        fault: str,
        fix: str,
        patience_s: float,
        probe: Callable[[], Awaitable[bool | None]],
        note: Note,
        is_busy: Callable[[], bool] = lambda: False,
        failures_expected: bool = False,
    ) -> None:
        """`probe` says whether the thing works, or None if it cannot tell; `is_busy`, whether requests may yet."""
        self._fault, self._fix, self._patience_s = fault, fix, patience_s
        self._probe, self._is_busy, self._failures_expected = probe, is_busy, failures_expected
        self._note, self._successes = note, 0
        self._recovered_at = float("-inf")
        self._unexplained: set[str] = set()
        self._inquiry: asyncio.Task[None] | None = None

    def saw_it_work(self) -> None:
        self._successes += 1
        self._unexplained.clear()

    async def excuses(self, host: str, began: float) -> bool:
        """Whether a request that began at that `time.monotonic` met an outage, now over, and must be made again.

        Raises OurFaultError if the outage lasts.
        """
        if len(self._unexplained) < MOST_UNEXPLAINED:
            self._unexplained.add(host)
        if self._inquiry is None:
            self._inquiry = asyncio.create_task(self._inquire())
        await asyncio.shield(self._inquiry)
        return began < self._recovered_at

    async def _inquire(self) -> None:
        successes, down_since = self._successes, None
        while True:
            await asyncio.sleep(_GRACE_S if down_since is None else min(2, self._patience_s / 20))
            works = self._successes > successes or await self._probe()
            if works or self._successes > successes:
                self._unexplained.clear()
                break
            too_many = len(self._unexplained) >= MOST_UNEXPLAINED and not self._failures_expected
            if down_since is not None:
                if time.monotonic() - down_since > self._patience_s:
                    raise lasting_fault(self._fault, self._patience_s, self._fix)
            elif works is False or too_many:
                down_since = time.monotonic()
                self._note(f"{self._fault}. Waiting up to {self._patience_s:.0f} s.")
            elif not self._is_busy():
                break
        if down_since is not None:
            self._recovered_at = time.monotonic()
        self._inquiry = None


def lasting_fault(fault: str, waited_s: float, fix: str) -> OurFaultError:
    return OurFaultError(
        f"{fault}, still after {waited_s:g} s. {fix} Then run the same command again: finished work is kept."
    )
