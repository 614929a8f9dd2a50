"""What has been published: the history of `index.html`, and where each tab of a published folder is."""

from datetime import datetime

from pydantic import BaseModel

from everytab_assets.model.page_config import PageConfig
from everytab_assets.storage.documents import Document, read_document
from everytab_assets.storage.location import Location

INDEX_KEY = "index.html"
RELEASES_KEY = "releases.json"
BUILDS_FOLDER = "builds"
"""In the site: one folder of bundles per shard and content."""
LOCATORS_FOLDER = "locators"
BUNDLE_OPENING, TAB_SEPARATOR, BUNDLE_CLOSING = "[", ",\n", "]"


class Release(BaseModel, frozen=True):
    build: str
    """As `Build.path`."""
    site: str
    config: PageConfig
    at: datetime


class Releases(Document):
    history: tuple[Release, ...] = ()
    """The newest comes first."""


def read_releases(store: Location) -> Releases:
    return read_document(store, RELEASES_KEY, Releases) or Releases()


def bundle_key(folder: str, bundle: int) -> str:
    return f"{folder}/tabs/{bundle}.json"


def locator_key(folder: str) -> str:
    """In the store: Parquet of (host, has_icon, bundle, tab_offset, tab_length), sorted by host.

    It lasts as long as the site's folder does, whereas `tab_bundles` holds the latest build only.
    """
    return f"{LOCATORS_FOLDER}/{folder.removeprefix(f'{BUILDS_FOLDER}/')}.parquet"
