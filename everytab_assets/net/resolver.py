"""Names to addresses that the guard allows, telling a name that is gone from a resolver that is."""

import asyncio
import secrets
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import NamedTuple

from everytab_assets.model.settings import Settings
from everytab_assets.model.tables.fetch_outcome import FetchOutcome
from everytab_assets.net import loop
from everytab_assets.net.dns_client import AAAA, NO_ERROR, NO_SUCH_NAME, A, Answer, DnsClient
from everytab_assets.net.guard import Guard, literal_address
from everytab_assets.net.name_servers import NameServers, name_servers
from everytab_assets.net.vigil import Note, Vigil
from everytab_assets.net.window import TICK_S, Window

MOST_ADDRESSES = 3
_MOST_TOP_LEVELS, _HEAD_START_S = 4096, 2
_CODES = {1: "FORMERR", 2: "SERVFAIL", 4: "NOTIMP", 5: "REFUSED"}
_ANSWERED_FROM_WITHIN = ("localhost", ".arpa")
"""A resolver knows these with no network, so they are no use for a probe."""


class Resolution(NamedTuple):
    outcome: FetchOutcome
    addresses: tuple[str, ...] = ()
    detail: str | None = None


class Resolver:
    def __init__(self, settings: Settings, servers: NameServers, note: Note) -> None:
        self._settings, self._guard = settings, Guard(settings.allow_networks)
        self._client = DnsClient(servers.endpoints)
        self._lookups = asyncio.Semaphore(servers.most_lookups)
        self._first_lookups: dict[str, asyncio.Event] = {}
        self._last_answered = self._last_failed = "com"
        self._vigil = Vigil(
            f"The resolver ({servers.description}) is down or cannot reach the name servers",
            "Check it and the network (it needs port 53 outward), or name another in EVERYTAB_DNS.",
            settings.outage_patience_s,
            self._probe,
            note,
        )

    def close(self) -> None:
        self._client.close()

    async def resolve(self, host: str) -> Resolution:
        """IPv4, or IPv6 for a name that has nothing else."""
        if address := literal_address(host):
            return self.checked(host, [address])
        try:
            answer = await self._ask_after_first_of_its_kind(host)
            if answer and answer.code == NO_ERROR and not answer.addresses:
                answer = await self._ask(host, AAAA)
        except ValueError:
            return Resolution(FetchOutcome.no_such_name, detail="not a name that DNS can hold")
        if answer is None:
            return Resolution(FetchOutcome.resolver_failed, detail=f"no answer in {self._settings.dns_deadline_s:g} s")
        if answer.code == NO_SUCH_NAME:
            return Resolution(FetchOutcome.no_such_name)
        if answer.code != NO_ERROR:
            return Resolution(FetchOutcome.resolver_failed, detail=_CODES.get(answer.code, f"code {answer.code}"))
        return self.checked(host, answer.addresses) if answer.addresses else Resolution(FetchOutcome.no_address)

    def checked(self, host: str, addresses: list[str] | tuple[str, ...]) -> Resolution:
        allowed = sorted(filter(self._guard.allows, set(addresses)))
        if not allowed:
            return Resolution(FetchOutcome.private_address, detail=min(addresses))
        first = zlib.crc32(host.encode()) % len(allowed)  # a platform's sites spread over its addresses
        return Resolution(FetchOutcome.ok, tuple((allowed[first:] + allowed[:first])[:MOST_ADDRESSES]))

    async def _ask_after_first_of_its_kind(self, name: str) -> Answer | None:
        """A top-level domain's first name goes alone, or a cold resolver would ask the root once for each."""
        top_level = name.rpartition(".")[2]
        if first := self._first_lookups.get(top_level):
            if not first.is_set():
                await first.wait()
        elif len(self._first_lookups) < _MOST_TOP_LEVELS:
            first = self._first_lookups[top_level] = asyncio.Event()
            asyncio.get_running_loop().call_later(_HEAD_START_S, first.set)
            try:
                return await self._ask(name, A)
            finally:
                first.set()
        return await self._ask(name, A)

    async def _ask(self, name: str, kind: int) -> Answer | None:
        may_retry = True
        while True:
            async with self._lookups:
                began = time.monotonic()
                answer = await self._client.ask(name, kind, self._settings.dns_deadline_s)
            if _is_definite(answer):
                if answer and answer.addresses and not name.endswith(_ANSWERED_FROM_WITHIN):
                    self._last_answered = name
                return answer
            self._last_failed = name
            if await self._vigil.excuses(name, began):
                continue
            if answer is None or not may_retry:  # silence has been tried three times already
                return answer
            may_retry = False
            await asyncio.sleep(self._settings.retry_pause_s)

    async def _probe(self) -> bool:
        """Asks for a name that no cache holds: a resolver cut off from the world still answers for the others."""
        names = (self._last_answered, self._last_failed, "com")
        first, *others = dict.fromkeys(name.rstrip(".").rpartition(".")[2] for name in names)
        return await self._answers_under(first) or any(await asyncio.gather(*map(self._answers_under, others)))

    async def _answers_under(self, top_level: str) -> bool:
        fresh = f"everytab-{secrets.token_hex(6)}.{top_level}"
        return _is_definite(await self._client.ask(fresh, A, self._settings.dns_deadline_s))


def resolve_all(
    settings: Settings, names: Iterable[str], finish: Callable[[str, Resolution], None], note: Note = lambda _text: None
) -> None:
    """Calls `finish` once for each name, in any order. Raises OurFaultError if the resolver stays down."""
    remaining, is_exhausted = iter(names), False
    workers: dict[int, asyncio.Task[None]] = {}

    async def work(resolver: Resolver, window: Window, number: int) -> None:
        nonlocal is_exhausted
        for name in remaining:
            began = time.monotonic()
            finish(name, await resolver.resolve(name))
            window.saw_reply(time.monotonic() - began)
            if number >= window.size:
                return
        is_exhausted = True

    async def main(servers: NameServers) -> None:
        window = Window(servers.most_lookups, settings.dns_deadline_s)
        with closing(Resolver(settings, servers, note)) as resolver:
            try:
                while workers or not is_exhausted:
                    for number in set(range(0 if is_exhausted else window.size)) - workers.keys():
                        workers[number] = asyncio.create_task(work(resolver, window, number))
                    await asyncio.wait(workers.values(), timeout=TICK_S, return_when=asyncio.FIRST_EXCEPTION)
                    for number in [number for number, worker in workers.items() if worker.done()]:
                        workers.pop(number).result()
                    window.tick(len(workers))
            finally:
                for worker in workers.values():
                    worker.cancel()
                await asyncio.gather(*workers.values(), return_exceptions=True)

    with name_servers(settings) as servers:
        loop.run(main(servers))


def _is_definite(answer: Answer | None) -> bool:
    return answer is not None and answer.code in (NO_ERROR, NO_SUCH_NAME)
