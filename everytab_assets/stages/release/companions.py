"""Registered and discovered sites join the release of any crawl, as small builds of their own."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from everytab_assets.model.build import COMPANION_CRAWLS, DISCOVERED_CRAWL, OWN_CRAWL, Build
from everytab_assets.model.page_config import Folder, PageConfig
from everytab_assets.model.tables import HOST_TITLES, HOSTS, SITE, TAB_BUNDLES
from everytab_assets.stages.framework import Job
from everytab_assets.stages.release.extras import published_extras
from everytab_assets.stages.release.superseded import SUPERSEDED_FOLDER, hide_superseded
from everytab_assets.stages.site import is_published
from everytab_assets.storage.builds import read_build
from everytab_assets.storage.location import Location
from everytab_assets.storage.own_crawls import read_path_list
from everytab_assets.storage.partition import open_table
from everytab_assets.storage.registry import read_registry
from everytab_assets.storage.workspace import Database

# A page that has opted out since is the newer word too, and takes the older tab with it.
_CAPTURES = """
    SELECT host, coalesce(epoch(fetch_time), 0) AS seen FROM hosts
    SEMI JOIN (FROM host_titles WHERE outcome IN ('ok', 'noindex', 'adult')) USING (host)
"""


def companion_builds(store: Location, build: Build) -> list[Build]:
    """Those that have pages to add to a build. A wall of our own crawls stands alone."""
    if build.crawl in COMPANION_CRAWLS:
        return []
    with read_registry(store) as registry:
        has_pages = {OWN_CRAWL: registry.has_pages(), DISCOVERED_CRAWL: True}
    return [Build(crawl) for crawl in COMPANION_CRAWLS if has_pages[crawl] and read_path_list(store, crawl)]


def with_companions(job: Job, config: PageConfig) -> PageConfig:
    """`config`, which names the job's build alone, with the companions added and each host shown once."""
    companions = list(_published_companions(job))
    if not companions and not job.store.sizes(SUPERSEDED_FOLDER):
        return config
    folders, search, tabs, icons = list(config.folders), list(config.search), config.tabs, config.icons
    for companion in companions:
        search += published_extras(companion).search
        for shard in _shards(companion):
            bundled, uploaded = shard.partition_of(TAB_BUNDLES).require(), shard.partition_of(SITE).require()
            tabs, icons = tabs + bundled.tally.kept, icons + bundled.facts["with_icon"]
            if bundled.tally.kept:
                path = uploaded.facts["folder"]
                folders.append(Folder(path=path, bundles=uploaded.tally.kept, tabs=bundled.tally.kept))
    with job.workspace.database() as db:
        _create_losers(db, [job, *companions])
        for number, build in enumerate([job, *companions]):
            for shard in _shards(build):
                hidden = hide_superseded(shard, db, f"SELECT host FROM losers WHERE build = {number}")
                tabs, icons = tabs - len(hidden), icons - sum(tab.has_icon for tab in hidden)
    return config.model_copy(update={"folders": folders, "search": search, "tabs": tabs, "icons": icons})


def _shards(job: Job) -> list[Job]:
    return [replace(job, shard=shard) for shard in range(job.shards)]


def _published_companions(job: Job) -> Iterator[Job]:
    for build in companion_builds(job.store, job.build):
        if record := read_build(job.store, build):
            companion = Job(job.workspace, build, record.shards)
            if all(map(_is_at_site, _shards(companion))):
                yield companion


def _is_at_site(shard: Job) -> bool:
    manifest = shard.partition_of(SITE).manifest()
    return manifest is not None and is_published(shard, manifest)


def _create_losers(db: Database, builds: list[Job]) -> None:
    """Makes `losers(host, build)`, by place in `builds`. A registered page is as new as its last unchanged fetch."""
    db.execute("CREATE TABLE captures (host VARCHAR, seen DOUBLE, build INTEGER)")
    for number, job in list(enumerate(builds))[::-1] if len(builds) > 1 else []:
        for shard in _shards(job):
            for table in (HOSTS, HOST_TITLES):
                open_table(db, job.store, table, job.build, job.shards, shard.shard)
            contested = "" if number else "SEMI JOIN captures USING (host)"
            db.execute(f"INSERT INTO captures SELECT host, seen, {number} FROM ({_CAPTURES}) {contested}")
        if job.build.crawl == OWN_CRAWL:
            _add_confirmations(db, job, number)
    db.execute("""
        CREATE TABLE losers AS SELECT host, build FROM captures
        QUALIFY row_number() OVER (PARTITION BY host ORDER BY seen DESC, build DESC) > 1
    """)


def _add_confirmations(db: Database, job: Job, number: int) -> None:
    with read_registry(job.store) as registry:
        confirmed = registry.confirmations()
    hosts, times = pa.array(confirmed.keys(), pa.string()), pa.array(confirmed.values(), pa.float64())
    db.register("confirmations", pa.table({"name": hosts, "confirmed": times}))
    db.execute(f"""
        UPDATE captures SET seen = greatest(seen, confirmed) FROM confirmations WHERE host = name AND build = {number}
    """)
