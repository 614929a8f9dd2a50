"""A small internet on 127.0.0.1: DNS, HTTP, HTTPS and a mirror of the crawl."""

from everytab_assets.demo.web.http import Request
from everytab_assets.demo.web.loopback import LoopbackWeb

__all__ = ["LoopbackWeb", "Request"]
