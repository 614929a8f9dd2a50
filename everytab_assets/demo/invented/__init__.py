"""Seeded sites that look like the web, and plain ones that cost nothing to make."""

from everytab_assets.demo.invented.plain import plain_icon, plain_sites
from everytab_assets.demo.invented.sites import invent_sites

__all__ = ["invent_sites", "plain_icon", "plain_sites"]
