"""This worker's part of each limit. The parts add up without a word between workers, on any number of machines."""

import time
import zlib

from everytab_assets.model.settings import Settings
from everytab_assets.model.settings.network import numbers_by_name

_DEADLINES_PER_TURN = 4


class Shares:
    def __init__(self, settings: Settings, shard: int = 0, shards: int = 1) -> None:
        self._settings, self._shard, self._shards = settings, shard, shards
        self._named = numbers_by_name(settings.host_limits)
        self.workers = settings.total_workers
        self.of_address = max(1, settings.per_address // self.workers)

    def of_host(self, host: str) -> int:
        return max(1, self._host_limit(host) // self.workers)

    def until_turn(self, host: str) -> float:
        """Seconds until this shard may ask a host that many sites share.

        With more workers than the host's limit, one request each is too many. The shards then form groups that
        take turns by the clock, and start nothing that could outlast their turn.
        """
        limit = self._host_limit(host)
        if min(self.workers, self._shards) <= limit:
            return 0
        groups, turn_s = -(-self._shards // limit), _DEADLINES_PER_TURN * self._settings.deadline_s
        group = (self._shard + zlib.crc32(host.encode())) % groups
        into_turn = (time.time() - group * turn_s) % (groups * turn_s)
        return 0 if into_turn < turn_s - self._settings.deadline_s else groups * turn_s - into_turn

    def _host_limit(self, host: str) -> int:
        while self._named and host:
            if host in self._named:
                return self._named[host]
            host = host.partition(".")[2]
        return self._settings.per_host
