"""The invented crawl and its loopback web, which the tests use too."""

from everytab_assets.demo.crawl import CRAWL, write_crawl
from everytab_assets.demo.invented import invent_sites, plain_icon, plain_sites
from everytab_assets.demo.site import Reply, Site
from everytab_assets.demo.web import LoopbackWeb, Request

__all__ = [
    "CRAWL",
    "LoopbackWeb",
    "Reply",
    "Request",
    "Site",
    "invent_sites",
    "plain_icon",
    "plain_sites",
    "write_crawl",
]
