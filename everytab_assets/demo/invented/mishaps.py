"""The ways in which sites lose their tab or their icon. None of them waits for a deadline."""

from dataclasses import replace
from random import Random
from typing import Any

from everytab_assets.demo.site import FORBIDDEN_ADDRESS, Reply, Site

_BLANK = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"/>'
_HTML = {"Content-Type": "text/html"}


def _favicon(reply: Reply) -> dict[str, Any]:
    return {"icon": None, "icon_href": None, "replies": {"/favicon.ico": reply}}


# Sites in a thousand, and what changes for them.
_MISHAPS: list[tuple[int, dict[str, Any]]] = [
    (25, {"path": "/about/"}),
    (6, {"status": 503}),
    (3, {"headers": {"Content-Type": "application/json"}, "html": b'{"status": "ok"}'}),
    (2, {"damaged": True}),
    (8, {"head": '<meta name="robots" content="noindex">'}),
    (2, {"headers": {"X-Robots-Tag": "noindex"}}),
    (3, {"head": '<meta name="rating" content="RTA-5042-1996-1400-1577-RTA">'}),
    (12, {"address": None}),
    (3, {"address": FORBIDDEN_ADDRESS}),
    (5, {"trusted": False}),
    (8, {"robots": "User-agent: *\nDisallow: /\n"}),
    (25, {"icon": None, "icon_href": None}),
    (6, _favicon(Reply(b"<!doctype html><title>Page not found</title>", headers=_HTML))),
    (4, _favicon(Reply(b"Forbidden", 403))),
    (3, _favicon(Reply(b""))),
    (3, _favicon(Reply(_BLANK))),
    (3, _favicon(Reply(b"\x89PNG\r\n\x1a\n cut short"))),
    (2, _favicon(Reply(status=302, headers={"Location": "/favicon.ico"}))),
    (2, _favicon(Reply(hang_up=True))),
    (2, _favicon(Reply(headers={"Content-Length": str(70 * 2**20), "Connection": "close"}))),
]


def with_mishap(random: Random, site: Site) -> Site:
    """The site as it is, most of the time."""
    draw = random.randrange(1000)
    for share, changes in _MISHAPS:
        draw -= share
        if draw < 0:
            return replace(site, **changes)
    return site
