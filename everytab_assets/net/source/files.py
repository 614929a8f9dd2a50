"""One source's files. These reads are few and large; `records.py` has the many small ones."""

import ssl
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from everytab_assets.model.errors import EverytabError, OurFaultError
from everytab_assets.model.settings import Settings
from everytab_assets.model.text import printable
from everytab_assets.net.curl import trusted_roots
from everytab_assets.net.source.pace import Pace, pause_after
from everytab_assets.storage.location import Location

MOST_SMALL_FILE_BYTES = 16 << 20
ABSENT_STATUSES = (404, 410, 416)
_TRIES_FOR_A_STRANGER = 5
_SIGNATURE_LIFE_S = 3600


class Source:
    """Files in a folder or bucket."""

    def __init__(self, address: str, settings: Settings, location: Location | None = None) -> None:
        self.address, self.settings, self.pace = address, settings, Pace(settings, address)
        self._location = location
        self.notify: Callable[[str], None] = lambda _: None

    @property
    def is_local(self) -> bool:
        return "://" not in self.address

    def get(self, key: str) -> bytes | None:
        """A small file, or None where there is none."""
        size = self.size(key)
        if size is not None and size > MOST_SMALL_FILE_BYTES:
            raise EverytabError(f"{self.address}/{key} has {size:,} bytes, which is far too many for what it is.")
        return None if size is None else self.read(key, 0, size)

    def size(self, key: str) -> int | None:
        assert self._location
        time.sleep(self.pace.wait_s())
        return self._location.size(key)

    def read(self, key: str, offset: int, length: int) -> bytes:
        """Short where the file ends first. Raises FileNotFoundError."""
        assert self._location
        if wait_s := self.pace.wait_s():
            time.sleep(wait_s)
        return self._location.read(key, offset, length)

    def local_path(self, key: str) -> Path:
        assert self._location and self.is_local
        return self._location.local_path(key)

    def url(self, key: str) -> str:
        """For a bucket: a signed URL, good for any range of the file."""
        bucket: Any = self._location
        # boto3 would sign a URL the old way, which newer buckets refuse.
        bucket.client.meta.events.register_first("choose-signer.s3.GetObject", _version_4, "everytab-signer")
        where = {"Bucket": bucket.name, "Key": bucket.prefix + key}
        return str(bucket.client.generate_presigned_url("get_object", where, _SIGNATURE_LIFE_S))

    def close(self) -> None:
        pass

    def __str__(self) -> str:
        return self.address


def _version_4(signature_version: str, **_: object) -> str | None:
    return "s3v4-query" if signature_version.endswith("-query") else None


class WebSource(Source):
    """Waits out a server that has worked before; one that never has gets a few tries."""

    def __init__(self, address: str, settings: Settings) -> None:
        super().__init__(address, settings)
        self._client = httpx.Client(
            headers={"User-Agent": settings.user_agent, "Accept-Encoding": "identity"},
            timeout=httpx.Timeout(settings.source_deadline_s, connect=settings.connect_s),
            verify=ssl.create_default_context(cafile=trusted_roots()),
        )
        self._has_worked = threading.Event()

    def url(self, key: str) -> str:
        return f"{self.address}/{quote(key, safe='/=')}"

    def get(self, key: str) -> bytes | None:
        found = self._request(key, None, MOST_SMALL_FILE_BYTES)
        return found[1] if found else None

    def size(self, key: str) -> int | None:
        found = self._request(key, "0-0", 1)
        total = found[0].get("content-range", "").rpartition("/")[2] if found else None
        if total is not None and not total.isdecimal():
            raise EverytabError(f"{self.address} does not say how large {key} is.")
        return None if total is None else int(total)

    def read(self, key: str, offset: int, length: int) -> bytes:
        if found := self._request(key, f"{offset}-{offset + length - 1}", length):
            return found[1]
        raise FileNotFoundError(key)

    def close(self) -> None:
        self._client.close()

    def _request(self, key: str, span: str | None, most_bytes: int) -> tuple[httpx.Headers, bytes] | None:
        give_up_at, failures = time.monotonic() + self.settings.source_patience_s, 0
        while True:
            time.sleep(self.pace.wait_s())
            retry_after = None
            try:
                with self._client.stream("GET", self.url(key), headers={"Range": f"bytes={span}"} if span else {}) as r:
                    if r.is_success or r.status_code in ABSENT_STATUSES:
                        found = (r.headers, self._body(r, span, most_bytes)) if r.is_success else None
                        self._has_worked.set()
                        return found
                    cause, retry_after = f"it answers {r.status_code}", r.headers.get("retry-after")
                    if r.status_code in (429, 503):
                        self._has_worked.set()
                    self.pace.refused()
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = printable(error) or type(error).__name__
            failures += 1
            if not self._has_worked.is_set() and failures >= _TRIES_FOR_A_STRANGER:
                raise OurFaultError(
                    f"The source {self} cannot be read: {cause}. Check EVERYTAB_SOURCE and the network."
                )
            if time.monotonic() > give_up_at:
                raise gone_for_good(self, cause)
            if failures == _TRIES_FOR_A_STRANGER:
                self.notify(f"Waiting for the source: {cause}.")
            time.sleep(pause_after(failures, retry_after))

    def _body(self, reply: httpx.Response, span: str | None, most_bytes: int) -> bytes:
        if span and reply.status_code != 206:
            raise no_ranges(self)
        body, deadline = bytearray(), time.monotonic() + 10 * self.settings.source_deadline_s
        for chunk in reply.iter_raw():
            body += chunk
            if len(body) > most_bytes:
                raise EverytabError(f"{reply.url} sent over {most_bytes:,} bytes, which is more than was asked for.")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply is too slow")
        return bytes(body)


def no_ranges(source: Source) -> EverytabError:
    return EverytabError(f"The source {source} ignores Range headers. Serve the mirror with a server that has them.")


def gone_for_good(source: Source, cause: str) -> OurFaultError:
    return OurFaultError(
        f"The source {source} has refused or been gone for {source.settings.source_patience_s:.0f} s: {cause}. "
        "Run again to go on; finished work is kept."
    )
