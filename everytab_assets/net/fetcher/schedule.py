"""Starts each visit when its host and its address have room, so that a busy one never holds up the rest."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from everytab_assets.net.fetcher.parking import Parking
from everytab_assets.net.fetcher.shares import Shares
from everytab_assets.net.fetcher.visits import Visit
from everytab_assets.net.window import TICK_S, Window

LEAST_BACKLOG_S, BACKLOG_S_PER_URL = 90, 0.1
_ADDRESS_BACKLOG_TIMES = 10
_RESTING_PER_RUNNING = 4
_OFFERS_PER_TURN = 64


@dataclass(slots=True, eq=False)
class _Line:
    """The visits of one host or one address. It exists only while it has some."""

    key: str
    room: int
    running: int = 0
    parked: int = 0
    lent: int = 0
    """Places of resting visits, which others may use."""
    has_overflowed: bool = False

    @property
    def is_full(self) -> bool:
        return self.running >= self.room + self.lent


@dataclass(slots=True)
class Seat:
    """A running visit's place in the schedule."""

    visit: Visit
    schedule: "Schedule"
    host: _Line
    address: _Line | None

    @property
    def is_last_for_host(self) -> bool:
        return not self.host.parked

    def is_overdue(self, wait_s: float) -> bool:
        """Only a host that is itself the bottleneck runs out of the shorter time: a slow machine must lose nothing."""
        is_bottleneck = self.host.has_overflowed or wait_s > 0
        return time.monotonic() + max(0, wait_s) > self.schedule.backlogs_end_at(is_bottleneck)


class Schedule:
    def __init__(self, shares: Shares, window: Window, parking: Parking, backlog_s: float) -> None:
        self._shares, self._window, self._parking, self._backlog_s = shares, window, parking, backlog_s
        self._lines: dict[str, _Line] = {}
        self._ready: dict[_Line, None] = {}
        """Lines with parked visits and, when last seen, room for one; in turn."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._resting = 0
        self._changed = asyncio.Event()
        self._failure: BaseException | None = None
        self._urls = 0
        self._all_offered_at = math.inf

    def backlogs_end_at(self, of_host: bool) -> float:
        """By `time.monotonic`. A backlog costs nothing while there is other work, so its time begins after that."""
        allowed_s = (LEAST_BACKLOG_S + BACKLOG_S_PER_URL * self._urls) * (1 if of_host else _ADDRESS_BACKLOG_TIMES)
        return self._all_offered_at + min(self._backlog_s, allowed_s)

    async def run(self, visits: Iterator[Visit], work: Callable[[Seat], Awaitable[None]]) -> None:
        self._work, has_more, offers = work, True, 0
        self._tick()
        try:
            while (self._lines or has_more) and not self._failure:
                if len(self._tasks) - self._resting >= self._window.size or not (self._ready or has_more):
                    self._changed.clear()
                    await self._changed.wait()
                    continue
                if self._ready:
                    self._unpark()
                elif visit := next(visits, None):
                    self._urls += len(visit.errands)
                    self._offer(visit)
                else:
                    has_more, self._all_offered_at = False, time.monotonic()
                if (offers := offers + 1) % _OFFERS_PER_TURN == 0:
                    await asyncio.sleep(0)
            if self._failure:
                raise self._failure
        finally:
            self._ticker.cancel()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def add(self, visit: Visit) -> None:
        """One that came up on the way. It queues behind its host's others."""
        self._park(line := self._host_line(visit), visit)
        line.has_overflowed |= line.parked > line.room
        self._look_at(line)

    @contextmanager
    def resting(self, seat: Seat) -> Iterator[None]:
        """While a visit waits for its host, another may have its place in the window and at its address."""
        if self._resting >= _RESTING_PER_RUNNING * self._window.most:
            yield
            return
        self._resting += 1
        if line := seat.address:
            line.lent += 1
            self._look_at(line)
        self._changed.set()
        try:
            yield
        finally:
            self._resting -= 1
            if line:
                line.lent -= 1

    def _tick(self) -> None:
        self._window.tick(len(self._tasks) - self._resting)
        self._changed.set()
        self._ticker: asyncio.TimerHandle = asyncio.get_running_loop().call_later(TICK_S, self._tick)

    def _offer(self, visit: Visit) -> None:
        host = self._host_line(visit)
        if host.is_full:
            host.has_overflowed = True
            self._park(host, visit)
            return
        address = self._line(f"@{visit.addresses[0]}", self._shares.of_address) if visit.addresses else None
        if address and host.room > address.room:  # a CDN whose limit the operator has raised
            address.room = host.room
        if address and address.is_full:
            self._park(address, visit)
            self._look_at(host)
            return
        host.running += 1
        if address:
            address.running += 1
        self._tasks.add(task := asyncio.create_task(self._attend(Seat(visit, self, host, address))))
        task.add_done_callback(self._ended)

    async def _attend(self, seat: Seat) -> None:
        await self._work(seat)
        for line in (seat.host, seat.address):
            if line:
                line.running -= 1
                self._look_at(line)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (failure := task.exception()):
            self._failure = self._failure or failure
        self._changed.set()

    def _park(self, line: _Line, visit: Visit) -> None:
        self._parking.put(line.key, visit)
        line.parked += 1

    def _unpark(self) -> None:
        del self._ready[line := next(iter(self._ready))]
        if not line.is_full:
            line.parked -= 1
            self._offer(self._parking.take(line.key))
            self._look_at(line)

    def _look_at(self, line: _Line) -> None:
        if line.parked and not line.is_full:
            self._ready[line] = None
        elif not line.parked and not line.running:
            self._lines.pop(line.key, None)

    def _host_line(self, visit: Visit) -> _Line:
        name = visit.origin.name
        return self._line(name, self._shares.of_host(name))

    def _line(self, key: str, room: int) -> _Line:
        return self._lines.get(key) or self._lines.setdefault(key, _Line(key, room))
