"""Hosts that were taken down. The list lives in the store, so it holds for every later crawl and rollback."""

from datetime import date

from pydantic import BaseModel

from everytab_assets.storage.documents import Document, read_document
from everytab_assets.storage.location import Location

TAKEDOWNS_KEY = "takedowns.json"


class Takedown(BaseModel, frozen=True):
    host: str
    subdomains: bool
    since: date


class Takedowns(Document):
    entries: tuple[Takedown, ...] = ()


def read_takedowns(store: Location) -> Takedowns:
    return read_document(store, TAKEDOWNS_KEY, Takedowns) or Takedowns()
