"""How many requests a host or an address gets at once, and how soon."""

import asyncio
import time
from collections import deque
from weakref import WeakValueDictionary

from everytab_assets.net.fetcher.recent import Recent
from everytab_assets.net.fetcher.shares import Shares

GIVEN_UP_S = 300
"""After this long, one that kept failing gets another request."""
_SUCCESSES_PER_STEP = 20
_REMEMBERED = 20_000
_NEVER = float("-inf")


class Gate:
    """A semaphore whose limit halves when the server asks for less, and creeps back while it answers."""

    def __init__(self, most: int) -> None:
        self.most = self.limit = most
        self.failures = 0
        self._active = self._successes = 0
        self._failed_at = self._halved_at = _NEVER
        self._waiters: deque[asyncio.Future[None]] | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiters or ())

    def try_enter(self) -> bool:
        if self._active >= self.limit:
            return False
        self._active += 1
        return True

    async def wait_to_enter(self) -> None:
        """After `try_enter` failed. Waiters are cancelled only all together, when the run ends."""
        admitted = asyncio.get_running_loop().create_future()
        self._waiters = self._waiters or deque()
        self._waiters.append(admitted)
        await admitted

    def leave(self) -> None:
        self._active -= 1
        self._admit()

    def set_most(self, most: int) -> None:
        self.most = self.limit = most
        self._admit()

    def succeeded(self) -> None:
        self.failures = 0
        if self.limit < self.most:
            self._successes += 1
            if self._successes % _SUCCESSES_PER_STEP == 0:
                self.limit += 1
                self._admit()

    def failed(self, began: float) -> None:
        """Requests that were in flight together fail as one."""
        if began >= self._failed_at:
            self.failures, self._failed_at = self.failures + 1, time.monotonic()

    def halve(self, began: float) -> None:
        if began >= self._halved_at:
            self.limit, self._successes, self._halved_at = max(1, self.limit // 2), 0, time.monotonic()

    def is_given_up(self, most_failures: int) -> bool:
        return self.failures >= most_failures and time.monotonic() - self._failed_at < GIVEN_UP_S

    def _admit(self) -> None:
        while self._waiters and self.try_enter():
            if not (admitted := self._waiters.popleft()).done():
                admitted.set_result(None)


class HostGate(Gate):
    retry_at = _NEVER
    """The end of the pause after 429 or 503, by `time.monotonic`."""
    answered_at = _NEVER
    crawl_delay_s = 0.0
    addresses: tuple[str, ...] = ()
    """Set once the stored addresses have failed."""


class Gates:
    """Those in use, and the latest others."""

    def __init__(self, shares: Shares) -> None:
        self._shares = shares
        self._hosts: WeakValueDictionary[str, HostGate] = WeakValueDictionary()
        self._addresses: WeakValueDictionary[str, Gate] = WeakValueDictionary()
        self._kept: Recent[Gate, Gate] = Recent(_REMEMBERED)

    def of_host(self, host: str) -> HostGate:
        if (gate := self._hosts.get(host)) is None:
            gate = self._hosts[host] = HostGate(self._shares.of_host(host))
        self._kept.put(gate, gate)
        return gate

    def of_address(self, address: str, host: HostGate) -> Gate:
        if (gate := self._addresses.get(address)) is None:
            gate = self._addresses[address] = Gate(self._shares.of_address)
        if host.most > max(gate.most, self._shares.of_host("")):  # a CDN whose limit the operator has raised
            gate.set_most(host.most)
        self._kept.put(gate, gate)
        return gate
