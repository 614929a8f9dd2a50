"""Watches what every download relies on: our network, our trusted roots and our file descriptors."""

import asyncio
import ssl
import time
from functools import cached_property
from typing import NamedTuple

from everytab_assets.model.settings import Settings
from everytab_assets.net.curl import TransferError, Trouble, trusted_roots
from everytab_assets.net.vigil import Note, Vigil, lasting_fault

MOST_WITNESSES = 8
_REPLIES_TO_BE_SURE = 10
_NETWORK_TRUSTED_S, _ROOTS_TRUSTED_S = 0.2, 60
_OF_THE_NETWORK = (Trouble.UNREACHABLE, Trouble.TIMEOUT, Trouble.TLS, Trouble.BROKEN)


class Peer(NamedTuple):
    address: str
    port: int
    tls_name: str | None


class Uplink:
    """Servers that answered lately are its witnesses: while one accepts a connection, a failure is the site's."""

    def __init__(self, settings: Settings, note: Note, failures_expected: bool) -> None:
        self._settings, self._note = settings, note
        self._witnesses: dict[tuple[str, int], Peer] = {}
        self._last_failed: list[Peer] = []
        self._replies = self.in_flight = 0
        self._connected_at = self._verified_at = float("-inf")
        self._short_since: float | None = None

        def vigil(fault: str, fix: str, of_roots: bool) -> Vigil:
            probe = self._probe_roots if of_roots else self._probe_network
            patience_s = settings.outage_patience_s
            return Vigil(fault, fix, patience_s, probe, note, lambda: self.in_flight > 0, failures_expected)

        self._network = vigil(
            "The network is gone: no site can be reached", "Check this machine's way out to ports 80 and 443.", False
        )
        self._roots = vigil(
            "No site's certificate can be verified",
            f"Check the clock, the trusted roots ({trusted_roots()}) and that no proxy intercepts TLS.",
            True,
        )

    def vouch_for(self, peer: Peer) -> None:
        """Names a server that has answered, in this run or an earlier one."""
        self._witnesses[peer.address, peer.port] = peer
        if len(self._witnesses) > MOST_WITNESSES:
            del self._witnesses[next(iter(self._witnesses))]

    def answered(self, peer: Peer) -> None:
        self.vouch_for(peer)
        self._replies, self._short_since = self._replies + 1, None
        self._network.saw_it_work()
        if peer.tls_name:
            self._verified_at = time.monotonic()
            self._roots.saw_it_work()

    async def excuses(self, error: TransferError, host: str, peer: Peer, began: float) -> bool:
        """Whether the fault was ours, and may be over, so that the request must be made again. Raises if it lasts."""
        if error.kind is Trouble.LOCAL:
            await self._wait_out_shortage(error.detail)
            return True
        self._short_since = None
        self._last_failed = [peer, *self._last_failed[:1]]
        if error.kind is Trouble.CERTIFICATE:
            return time.monotonic() - self._verified_at > _ROOTS_TRUSTED_S and await self._roots.excuses(host, began)
        return error.kind in _OF_THE_NETWORK and await self._network.excuses(host, began)

    async def _wait_out_shortage(self, detail: str) -> None:
        fault, patience_s = f"This machine cannot open connections ({detail})", self._settings.outage_patience_s
        if self._short_since is None:
            self._short_since = time.monotonic()
            self._note(f"{fault}. Waiting up to {patience_s:.0f} s.")
        elif time.monotonic() - self._short_since > patience_s:
            raise lasting_fault(fault, patience_s, "Raise `ulimit -n`, or lower EVERYTAB_CONNECTIONS.")
        await asyncio.sleep(min(1, patience_s / 10))

    async def _probe_network(self) -> bool | None:
        if time.monotonic() - self._connected_at < _NETWORK_TRUSTED_S:
            return True
        if await self._any_accepts([*self._witnesses.values(), *self._last_failed], tls=False):
            self._connected_at = time.monotonic()
            return True
        return False if self._replies >= _REPLIES_TO_BE_SURE else None

    async def _probe_roots(self) -> bool | None:
        peers = [peer for peer in (*self._witnesses.values(), *self._last_failed) if peer.tls_name]
        if await self._any_accepts(peers, tls=True):
            self._verified_at = time.monotonic()
            return True
        return None

    async def _any_accepts(self, peers: list[Peer], tls: bool) -> bool:
        """One is asked first, since that nearly always settles it."""
        if peers and await self._accepts(peers[0], tls):
            return True
        return any(await asyncio.gather(*(self._accepts(peer, tls) for peer in set(peers[1:]))))

    async def _accepts(self, peer: Peer, tls: bool) -> bool:
        try:
            async with asyncio.timeout(self._settings.connect_s):
                transport, _ = await asyncio.get_running_loop().create_connection(
                    asyncio.Protocol,
                    peer.address,
                    peer.port,
                    ssl=self._tls if tls else None,
                    server_hostname=peer.tls_name if tls else None,
                )
        except (OSError, ValueError):
            return False
        transport.abort()
        return True

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(trusted_roots())
        return context
