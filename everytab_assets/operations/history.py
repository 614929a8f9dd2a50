"""The live release, and those before it that one could go back to."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from everytab_assets.model.build import Build
from everytab_assets.model.errors import EverytabError
from everytab_assets.model.page_config import PageConfig
from everytab_assets.stages.page import read_config
from everytab_assets.storage.builds import read_build
from everytab_assets.storage.location import Location
from everytab_assets.storage.releases import INDEX_KEY, Release, locator_key
from everytab_assets.storage.workspace import Workspace


def holding_releases(workspace: Workspace) -> AbstractContextManager[None]:
    return workspace.waiting_lock("release", "the site")


def live_config(workspace: Workspace) -> PageConfig | None:
    """What `index.html` shows. Refuses a site that this store did not build."""
    config = read_config(workspace.site.get(INDEX_KEY) or b"")
    if config and config.folders and not any(workspace.store.size(locator_key(each.path)) for each in config.folders):
        raise EverytabError(
            f"{workspace.site} was not built from {workspace.store}. "
            "Set EVERYTAB_STORE to the store that built it; nothing was changed."
        )
    return config


def distinct_releases(store: Location, history: Iterable[Release]) -> list[Release]:
    """The newest of each set of releases that show the same crawl's tabs.

    Those of a set differ in search or in the registered sites alone, which change daily.
    """
    shards: dict[str, int | None] = {}
    newest: dict[tuple[str, ...], Release] = {}
    for release in history:
        if release.build not in shards:
            record = read_build(store, Build.from_path(release.build))
            shards[release.build] = record.shards if record else None
        own_folders = release.config.folders[: shards[release.build]]
        newest.setdefault((release.build, *(folder.path for folder in own_folders)), release)
    return list(newest.values())
