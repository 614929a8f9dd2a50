"""Millions of small ranged reads. Tells one record that keeps failing from a source that is down."""

import asyncio
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from everytab_assets.net.curl import Curl, TransferError, Trouble, run
from everytab_assets.net.source.files import ABSENT_STATUSES, Source, gone_for_good, no_ranges
from everytab_assets.net.source.pace import pause_after

T = TypeVar("T")

_TRIES = 6
_MOST_ERROR_BYTES = 64 << 10
_VERDICT_LIFE_S = 1.0
_S3_ERROR = re.compile(rb"<Code>(\w{1,40})</Code>")


class Range(NamedTuple):
    key: str
    offset: int
    length: int


class Missing(Exception):
    """The source has no such file, or it ends too soon."""


class Refused(Exception):
    def __init__(self, cause: str, retry_after: str | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


Result = bytes | Missing | Refused


def read_ranges(
    source: Source,
    wanted: Iterable[tuple[T, Range]],
    on_result: Callable[[T, Result], None],
    witnesses: Sequence[Range],
) -> None:
    """Reads in any order. A range is `Refused` only while the source serves others, such as the `witnesses`.

    When it serves none, this waits, and in the end raises OurFaultError.
    """
    if not source.is_local:
        run(_Reader(source, witnesses).read_all(iter(wanted), on_result))
        return
    for label, span in wanted:
        try:
            result = _whole(source.read(*span), span)
        except FileNotFoundError:
            result = Missing("there is no such file")
        on_result(label, result)


def _whole(data: bytes, span: Range) -> Result:
    return data if len(data) == span.length else Missing("the file ends before the record does")


class _Reader:
    def __init__(self, source: Source, witnesses: Sequence[Range]) -> None:
        self._source, self._settings, self._witnesses = source, source.settings, list(witnesses)
        self._url = lru_cache(maxsize=256)(source.url)
        self._last_served: Range | None = None
        self._served_at = time.monotonic()
        self._verdict, self._judged_at = False, 0.0
        self._judging = asyncio.Lock()

    async def read_all(self, wanted: Iterator[tuple[T, Range]], on_result: Callable[[T, Result], None]) -> None:
        async def work() -> None:
            for label, span in wanted:
                on_result(label, await self._read(span))

        async with Curl(self._settings.user_agent, connect_s=self._settings.connect_s) as self._curl:
            workers = [asyncio.create_task(work()) for _ in range(self._settings.source_connections)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.gather(*workers, return_exceptions=True)

    async def _read(self, span: Range) -> Result:
        failures = while_serving = 0
        while isinstance(result := await self._once(span), Refused):
            failures += 1
            self._url.cache_clear()  # a signed URL lasts no longer than its credentials
            if failures >= _TRIES:
                if await self._serves_others():
                    # Twice, so that the failure did not merely come just before the end of an outage.
                    if (while_serving := while_serving + 1) == 2:
                        return result
                    continue
                while_serving = 0
                if time.monotonic() - self._served_at > self._settings.source_patience_s:
                    raise gone_for_good(self._source, str(result))
            await asyncio.sleep(min(pause_after(failures, result.retry_after), self._settings.source_patience_s / 8))
        return result

    async def _once(self, span: Range) -> Result:
        if wait_s := self._source.pace.wait_s():
            await asyncio.sleep(wait_s)
        try:
            reply = await self._curl.get(
                self._url(span.key),
                most_bytes=max(span.length, _MOST_ERROR_BYTES),
                deadline_s=self._settings.source_deadline_s,
                headers=[f"Range: bytes={span.offset}-{span.offset + span.length - 1}"],
            )
        except TransferError as error:
            if error.kind == Trouble.TOO_LARGE:
                raise no_ranges(self._source) from None
            return Refused(error.detail)
        if reply.status == 206 or (reply.status == 200 and span.offset == 0 and len(reply.body) <= span.length):
            self._last_served, self._served_at = span, time.monotonic()
            return _whole(reply.body, span)
        if reply.status == 200:
            raise no_ranges(self._source)
        if reply.status in ABSENT_STATUSES:
            return Missing("the file ends before the record" if reply.status == 416 else "there is no such file")
        self._source.pace.refused()
        code = found[1].decode() if (found := _S3_ERROR.search(reply.body)) else ""
        return Refused(f"it answers {reply.status} {code}".rstrip(), reply.header("retry-after"))

    async def _serves_others(self) -> bool:
        async with self._judging:
            if time.monotonic() - self._judged_at > _VERDICT_LIFE_S:
                was, self._verdict = self._verdict, False
                for span in [self._last_served] if self._last_served else self._witnesses:
                    if isinstance(result := await self._once(span._replace(length=1)), bytes):
                        self._verdict = True
                        break
                    if was or not self._judged_at:
                        self._source.notify(f"Waiting for the source: {result}.")
                self._judged_at = time.monotonic()
            return self._verdict
