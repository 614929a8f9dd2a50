"""Holds a request back until its host and its address may be asked, and learns from how they answer."""

import asyncio
import time

from everytab_assets.model.settings import Settings
from everytab_assets.model.tables.fetch_outcome import FetchOutcome
from everytab_assets.net.curl import Reply
from everytab_assets.net.fetcher.gates import Gate, Gates, HostGate
from everytab_assets.net.fetcher.replies import SLOW_DOWN, retry_after_s
from everytab_assets.net.fetcher.schedule import Seat
from everytab_assets.net.fetcher.shares import Shares
from everytab_assets.net.jobs import Lost

_MOST_WAITING_STRANGERS = 256
"""Visits to other hosts whose robots.txt redirects to this one."""


class Pacing:
    def __init__(self, settings: Settings, shares: Shares) -> None:
        self._settings, self._shares = settings, shares
        self.gates = Gates(shares)

    async def enter(self, seat: Seat, name: str, host: HostGate, address: Gate) -> None:
        """Takes a place at both gates, or raises Lost."""
        if not host.try_enter():
            if host.waiting > self._shares.of_host(name) + _MOST_WAITING_STRANGERS:
                raise Lost(FetchOutcome.host_backlog, f"too many wait for {name}")
            with seat.schedule.resting(seat):
                await host.wait_to_enter()
        try:
            while True:
                if not address.try_enter():
                    await address.wait_to_enter()
                try:
                    wait_s = self._wait_s(seat, name, host, address)
                except Lost:
                    address.leave()
                    raise
                if wait_s <= 0:
                    return
                address.leave()
                with seat.schedule.resting(seat):
                    await asyncio.sleep(wait_s + 0.001)  # the loop's clock counts whole milliseconds
        except Lost:
            host.leave()
            raise

    def leave(self, host: HostGate, address: Gate) -> None:
        host.answered_at = time.monotonic()
        address.leave()
        host.leave()

    def obey_crawl_delay(self, name: str, delay_s: float) -> None:
        host = self.gates.of_host(name)
        if delay_s > host.crawl_delay_s:
            host.crawl_delay_s = delay_s
            host.set_most(1)
            if delay_s > self._settings.most_wait_s:  # we will not wait for a second URL, so it gets just one
                host.answered_at = float("-inf")

    def back_off(self, reply: Reply, began: float, host: HostGate, address: Gate) -> None:
        """After a failure by status."""
        if reply.status not in SLOW_DOWN:
            return
        pause_s = self._settings.retry_pause_s * min(32, 4 << min(host.failures, 3))
        host.retry_at = max(host.retry_at, time.monotonic() + max(pause_s, retry_after_s(reply)))
        host.halve(began)
        if reply.status == 429:  # a platform counts our requests over all of its sites
            address.halve(began)

    def _wait_s(self, seat: Seat, name: str, host: HostGate, address: Gate) -> float:
        settings, now = self._settings, time.monotonic()
        if host.is_given_up(settings.most_failures):
            raise Lost(FetchOutcome.host_failing, f"{host.failures} failures in a row")
        if address.is_given_up(settings.most_failures):
            raise Lost(FetchOutcome.host_failing, "its address never answers")
        wait_s = host.retry_at - now
        if wait_s > settings.most_wait_s:
            raise Lost(FetchOutcome.throttled, f"asked to wait {wait_s:.0f} s")
        if host.crawl_delay_s:
            if host.answered_at + host.crawl_delay_s - now > 0 and host.crawl_delay_s > settings.most_wait_s:
                raise Lost(FetchOutcome.throttled, f"Crawl-delay is {host.crawl_delay_s:g} s")
            sharers = self._shares.workers if seat.visit.shared else 1
            wait_s = max(wait_s, host.answered_at + host.crawl_delay_s * sharers - now)
        if seat.visit.shared:
            wait_s = max(wait_s, self._shares.until_turn(name))
        if seat.is_overdue(wait_s):
            raise Lost(FetchOutcome.host_backlog)
        return wait_s
