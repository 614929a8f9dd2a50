"""Registered and discovered sites join the release of any crawl, as small builds of their own."""

from collections.abc import Iterator

from everytab_assets.model.build import COMPANION_CRAWLS, OWN_CRAWL, Build
from everytab_assets.model.page_config import Folder, PageConfig
from everytab_assets.model.tables import SITE, TAB_BUNDLES
from everytab_assets.stages.framework import Job
from everytab_assets.stages.release.captures import create_losers, shards_of
from everytab_assets.stages.release.extras import published_extras
from everytab_assets.stages.release.superseded import SUPERSEDED_FOLDER, hide_superseded
from everytab_assets.stages.site import is_published
from everytab_assets.storage.builds import read_build
from everytab_assets.storage.location import Location
from everytab_assets.storage.own_crawls import read_path_list
from everytab_assets.storage.registry import read_registry


def companion_builds(store: Location, build: Build) -> list[Build]:
    """Those that have pages to add to a build. A wall of our own crawls stands alone."""
    if build.crawl in COMPANION_CRAWLS:
        return []
    return [Build(crawl) for crawl in COMPANION_CRAWLS if has_pages(store, crawl)]


def has_pages(store: Location, crawl: str) -> bool:
    if not read_path_list(store, crawl):
        return False
    if crawl != OWN_CRAWL:
        return True
    with read_registry(store) as registry:
        return registry.has_pages()


def with_companions(job: Job, config: PageConfig) -> PageConfig:
    """`config`, which names the job's build alone, with the companions added and each host shown once."""
    companions = list(_published_companions(job))
    if not companions and not job.store.sizes(SUPERSEDED_FOLDER):
        return config
    folders, search, tabs, icons = list(config.folders), list(config.search), config.tabs, config.icons
    for companion in companions:
        search += published_extras(companion).search
        for shard in shards_of(companion):
            bundled, uploaded = shard.partition_of(TAB_BUNDLES).require(), shard.partition_of(SITE).require()
            tabs, icons = tabs + bundled.tally.kept, icons + bundled.facts["with_icon"]
            if bundled.tally.kept:
                path = uploaded.facts["folder"]
                folders.append(Folder(path=path, bundles=uploaded.tally.kept, tabs=bundled.tally.kept))
    with job.workspace.database() as db:
        create_losers(db, job, companions)
        for number, build in enumerate([job, *companions]):
            for shard in shards_of(build):
                hidden = hide_superseded(shard, db, f"SELECT host FROM losers WHERE build = {number}")
                tabs, icons = tabs - len(hidden), icons - sum(tab.has_icon for tab in hidden)
    return config.model_copy(update={"folders": folders, "search": search, "tabs": tabs, "icons": icons})


def _published_companions(job: Job) -> Iterator[Job]:
    for build in companion_builds(job.store, job.build):
        if record := read_build(job.store, build):
            companion = Job(job.workspace, build, record.shards)
            if all(map(_is_at_site, shards_of(companion))):
                yield companion


def _is_at_site(shard: Job) -> bool:
    manifest = shard.partition_of(SITE).manifest()
    return manifest is not None and is_published(shard, manifest)
