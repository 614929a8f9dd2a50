"""The other hosts that a page links to."""

import re
from bisect import bisect_left
from html import unescape

from everytab_assets.parsing import markup
from everytab_assets.parsing.charset import decode
from everytab_assets.parsing.urls import host_of, is_plain_host, resolve

MOST_ANCHORS = 10_000
MOST_ANCHOR_BYTES = 2048

_UP_TO_HREF = (
    rb"""<a(?:rea)?\s++(?:(?!href[\s=])[^\s>=]++\s*+(?:=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+)\s*+)?)*+"""
    rb"""href\s*+=\s*+["']?+\s*+"""
)
# Only a link's scheme and authority are taken, so that the many links to one host are looked at once.
_ORIGIN = rb"""(?:https?[:&][/\\]*+|[/\\]{2,}+)([^/\\?"'\s>]*+)"""
_ABSOLUTE = re.compile(_UP_TO_HREF + rb"(" + _ORIGIN + rb")", re.IGNORECASE)
_ABSOLUTE_OR_RELATIVE = re.compile(_UP_TO_HREF + rb"(" + _ORIGIN + rb"|(?![a-z][a-z0-9+.-]*+:))", re.IGNORECASE)
_TAG = re.compile(rb"<\w+(" + markup.TAG_REST + rb")")
_UNVOUCHED = (b"nofollow", b"ugc", b"sponsored")
_UNVOUCHED_WORD = re.compile(b"|".join(_UNVOUCHED))
_INERT = re.compile(rb"<(?:!--|(script|textarea|template)[\s>])", re.IGNORECASE)
_TEMPLATE_END = re.compile(rb"</template", re.IGNORECASE)


def read_links(
    html: bytes, starts: markup.TagStarts, charset: str, host: str | None, base: str, most: int
) -> tuple[list[str], list[str]]:
    """The first `most` hosts other than `host`: those with a followed link, and those with none."""
    # Relative links lead elsewhere only when `<base>` does.
    match = (_ABSOLUTE if base.startswith((f"https://{host}/", f"http://{host}/")) else _ABSOLUTE_OR_RELATIVE).match
    followed: dict[str, bool] = {}
    settled: set[bytes] = set()
    for start in _live_anchors(html, starts):
        link = match(html, start, start + MOST_ANCHOR_BYTES)
        if not link or link[1] in settled:
            continue
        target = _target(link, charset, base)
        if target and target != host and (len(followed) < most or target in followed):
            followed[target] = followed.get(target) or _is_followed(html, start)
            if not followed[target]:
                continue
        settled.add(link[1])
    return [name for name in followed if followed[name]], [name for name in followed if not followed[name]]


def _live_anchors(html: bytes, starts: markup.TagStarts) -> list[int]:
    """Where links start, but for those in comments, scripts, text areas and templates."""
    anchors = starts.named(b"a ", b"a\n", b"a\t", b"a\r", b"area", most=MOST_ANCHORS)
    live: list[int] = []
    end = 0
    for start in starts.named(b"!--", b"script", b"textarea", b"template", most=MOST_ANCHORS):
        if not anchors or start > anchors[-1]:
            break
        if start >= end and (opening := _INERT.match(html, start)):
            live += anchors[bisect_left(anchors, end) : bisect_left(anchors, start)]
            end = _inert_end(html, opening)
    return live + anchors[bisect_left(anchors, end) :]


def _inert_end(html: bytes, opening: re.Match[bytes]) -> int:
    if not opening[1]:
        return markup.comment_end(html, opening.start())
    if (name := opening[1].lower()) != b"template":
        return markup.text_end(html, name, opening.end())
    end = _TEMPLATE_END.search(html, opening.end())
    return end.end() if end else len(html)


def _target(link: re.Match[bytes], charset: str, base: str) -> str | None:
    target: str | None = (link[2] or b"").decode("latin-1")
    if not (target and b"//" in link[1] and is_plain_host(target)):
        url = resolve(unescape(decode(link[1], charset)), base)
        target = host_of(url) if url and url.startswith("http") else None
    return target if target and "." in target else None


def _is_followed(html: bytes, start: int) -> bool:
    tag = _TAG.match(html, start, start + MOST_ANCHOR_BYTES)
    if not tag or not _UNVOUCHED_WORD.search(inside := tag[1].lower()):
        return True
    rel = markup.attributes(inside).get(b"rel", b"").replace(b",", b" ").split()
    return not any(word in rel for word in _UNVOUCHED)
