"""One fetched page, and its WARC record."""

import base64
import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import responses

from isal import isal_zlib

# Bodies are stored decoded, so the headers that describe the wire are renamed, as Common Crawl does.
_WIRE_HEADERS = {"content-encoding", "transfer-encoding", "content-length"}
_HTML_OPENINGS = (b"<!doctype html", b"<html", b"<head", b"<title", b"<body")
_NO_BREAKS = str.maketrans("\r\n", "  ")
_GZIP = 31


@dataclass(frozen=True, slots=True)
class Capture:
    """A response whose body is already unchunked and inflated. Header text stands for its Latin-1 bytes."""

    url: str
    time: datetime
    body: bytes
    status: int = 200
    headers: Sequence[tuple[str, str]] = ()
    ip: str | None = None
    truncated: bool = False
    found_at: str | None = None
    """Where `url` redirected to. The record names this, so that links resolve; the index names `url`."""

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key.lower() == name), None)

    @property
    def digest(self) -> str:
        return base64.b32encode(hashlib.sha1(self.body, usedforsecurity=False).digest()).decode()

    @property
    def declared_type(self) -> str | None:
        return (self.header("content-type") or "").partition(";")[0].strip().lower() or None

    @property
    def detected_type(self) -> str | None:
        opening = self.body[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        is_html = opening.startswith(b"<") and any(tag in opening for tag in _HTML_OPENINGS)
        return "text/html" if is_html else self.declared_type

    def record(self) -> bytes:
        """The WARC response record as one gzip member. The same capture always gives the same bytes."""
        kept = [(f"X-Crawler-{key}" if key.lower() in _WIRE_HEADERS else key, value) for key, value in self.headers]
        status = f"HTTP/1.1 {self.status} {responses.get(self.status, 'Unknown')}"
        http = _head(status, [*kept, ("Content-Length", str(len(self.body)))]).encode("latin-1", "replace")
        date = f"{self.time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        fields = [
            ("WARC-Type", "response"),
            ("WARC-Date", date),
            ("WARC-Record-ID", f"<{uuid.uuid5(uuid.NAMESPACE_URL, f'{date} {self.url}').urn}>"),
            ("WARC-Target-URI", self.found_at or self.url),
            ("WARC-Payload-Digest", f"sha1:{self.digest}"),
            ("Content-Type", "application/http; msgtype=response"),
            ("Content-Length", str(len(http) + len(self.body))),
        ]
        if self.ip:
            fields.append(("WARC-IP-Address", self.ip))
        if self.truncated:
            fields.append(("WARC-Truncated", "length"))
        plain = _head("WARC/1.0", fields).encode(errors="replace") + http + self.body + b"\r\n\r\n"
        return isal_zlib.compress(plain, 2, _GZIP)


def _head(first_line: str, fields: list[tuple[str, str]]) -> str:
    lines = [first_line, *(f"{key}: {value}".translate(_NO_BREAKS) for key, value in fields)]
    return "\r\n".join(lines) + "\r\n\r\n"
