"""How many visits run at once."""

import resource
from contextlib import suppress

from everytab_assets.model.settings import Settings

TICK_S = 0.25
_LEAST, _STEP = 96, 32
_FILES_FOR_OTHER_USES = 128
_WANTED_FILES = 10_240  # the most that macOS grants


class Window:
    """Opens while most replies are quick and closes while most are slow.

    When every site is slow at once, the queue is in our CPU or our line, and more requests would only time out.
    """

    def __init__(self, settings: Settings) -> None:
        # Half the descriptors, since a visit may leave an idle connection behind.
        self.most = max(1, min(settings.connections, (_open_files_allowed(settings) - _FILES_FOR_OTHER_USES) // 2))
        self.size = self._least = min(self.most, _LEAST)
        self._slow_s = settings.deadline_s / 10
        self._slow_minus_quick = 0

    def saw_reply(self, took_s: float) -> None:
        self._slow_minus_quick += 1 if took_s > self._slow_s else -1

    def tick(self, running: int) -> None:
        if self._slow_minus_quick > 0:
            self.size = max(self._least, self.size - _STEP)
        elif running >= self.size:
            self.size = min(self.most, self.size + _STEP)
        self._slow_minus_quick = 0


def _open_files_allowed(settings: Settings) -> int:
    """Raises the soft limit first, which is 256 on macOS and 1,024 on most of Linux."""
    wanted = max(_WANTED_FILES, 2 * settings.connections + _FILES_FOR_OTHER_USES)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), hard)
        )
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
