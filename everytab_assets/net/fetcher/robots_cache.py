"""Each origin's robots.txt, fetched once and kept within a bound."""

import asyncio
import time

from everytab_assets.model.tables.fetch_outcome import FetchOutcome
from everytab_assets.net.fetcher.client import Client, Wish
from everytab_assets.net.fetcher.recent import Recent
from everytab_assets.net.fetcher.replies import REDIRECTS, redirect_target
from everytab_assets.net.fetcher.schedule import Seat
from everytab_assets.net.fetcher.visits import Origin
from everytab_assets.net.jobs import Lost
from everytab_assets.net.robots import MOST_ROBOTS_BYTES, Robots

_FRESH_S = 24 * 3600
_LEAST_REDIRECTS = 5  # both as RFC 9309 asks
_REMEMBERED_BYTES = 32 << 20
_BYTES_PER_ORIGIN, _BYTES_PER_RULE = 700, 120
_WISH = Wish(("Accept: text/plain, */*;q=0.5",), MOST_ROBOTS_BYTES, truncate=True)
_NO_RULES = Robots()


class RobotsCache:
    """A failure is not kept: it costs the visits that waited for it, and the next asks again."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: Recent[Origin, tuple[Robots, float]] = Recent(_REMEMBERED_BYTES)
        self._fetching: dict[Origin, asyncio.Future[Robots | Lost]] = {}

    async def rules_for(self, seat: Seat) -> Robots:
        origin = seat.visit.origin
        if (known := self._known.get(origin)) and time.monotonic() < known[1]:
            return known[0]
        found: Robots | Lost
        if origin in self._fetching:
            found = await asyncio.shield(self._fetching[origin])
        else:
            self._fetching[origin] = asyncio.get_running_loop().create_future()
            try:
                found = await self._fetch(seat)
                weight = _BYTES_PER_ORIGIN + sum(_BYTES_PER_RULE + len(pattern) for pattern, _ in found.rules)
                self._known.put(origin, (found, time.monotonic() + _FRESH_S), weight)
            except Lost as lost:
                found = lost.again()
            self._fetching.pop(origin).set_result(found)
        if isinstance(found, Lost):
            raise found.again()
        return found

    async def _fetch(self, seat: Seat) -> Robots:
        origin, path, spent_s = seat.visit.origin, "/robots.txt", 0.0
        for redirects in range(max(_LEAST_REDIRECTS, self._client.settings.most_redirects) + 1):
            try:
                reply, _, took_s = await self._client.get(seat, origin, path, _WISH, spent_s)
            except Lost as lost:
                if redirects or lost.outcome is FetchOutcome.server_error:
                    where = f"{lost.outcome} at {origin.url(path)[:100]}: " if redirects else ""
                    raise Lost(FetchOutcome.robots_unreachable, f"{where}{lost.detail or ''}".rstrip(": ")) from None
                raise
            if 200 <= reply.status < 300:
                return Robots.parse(reply.body, reply.truncated)
            if reply.status not in REDIRECTS:
                break
            try:
                origin, path = redirect_target(reply, origin.url(path))
            except Lost:
                break
            spent_s += took_s
        return _NO_RULES
