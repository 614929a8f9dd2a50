"""Finds the hosts that several builds of a release have, and which capture of each is the newest."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from everytab_assets.model.build import OWN_CRAWL, shard_key
from everytab_assets.model.tables import HOST_TITLES, HOSTS
from everytab_assets.model.text import sql_text
from everytab_assets.stages.framework import Job
from everytab_assets.storage.builds import TABLES_FOLDER
from everytab_assets.storage.partition import open_table, parquet_sql
from everytab_assets.storage.registry import read_registry
from everytab_assets.storage.workspace import Database

# A page that has opted out since is the newer word too, and takes the older tab with it.
_CAPTURES = """
    SELECT host, coalesce(epoch(fetch_time), 0)::BIGINT AS seen FROM hosts
    SEMI JOIN (FROM host_titles WHERE outcome IN ('ok', 'noindex', 'adult')) USING (host)
"""


def shards_of(job: Job) -> list[Job]:
    return [replace(job, shard=shard) for shard in range(job.shards)]


def create_losers(db: Database, crawl: Job, companions: list[Job]) -> None:
    """Makes `losers(host, build)`: the older captures. Build 0 is the crawl, and the companions follow."""
    db.execute("CREATE TABLE captures (host VARCHAR, seen DOUBLE, build INTEGER)")
    for number, companion in enumerate(companions, 1):
        db.execute(f"INSERT INTO captures SELECT host, seen, {number} FROM {_captures_sql(db, companion)}")
        if companion.build.crawl == OWN_CRAWL:
            _add_confirmations(db, companion, number)
    if companions:
        contested = f"{_captures_sql(db, crawl)} SEMI JOIN captures USING (host)"
        db.execute(f"INSERT INTO captures SELECT host, seen, 0 FROM {contested}")
    db.execute("""
        CREATE TABLE losers AS SELECT host, build FROM captures
        QUALIFY row_number() OVER (PARTITION BY host ORDER BY seen DESC, build DESC) > 1
    """)


def _captures_sql(db: Database, job: Job) -> str:
    return parquet_sql([_captures_file(db, shard) for shard in shards_of(job)])


def _captures_file(db: Database, shard: Job) -> Path:
    """Kept with the build, so that a daily refresh reads two columns of the crawl and not its whole tables."""
    store, tables = shard.store, (HOSTS, HOST_TITLES)
    folder = f"{TABLES_FOLDER}/{shard.build.path}/captures/{shard_key(shard.shard or 0)}"
    key = f"{folder}/{'-'.join(shard.partition_of(table).require().digest for table in tables)}.parquet"
    if store.size(key) is None:
        for table in tables:
            open_table(db, store, table, shard.build, shard.shards, shard.shard)
        with shard.workspace.scratch() as scratch:
            file = scratch / "captures.parquet"
            db.execute(f"COPY ({_CAPTURES}) TO {sql_text(file)} (FORMAT parquet, COMPRESSION zstd)")
            store.delete_folder(folder)
            store.move_in(key, file, keep_local=True)
    return store.local_path(key)


def _add_confirmations(db: Database, job: Job, number: int) -> None:
    """A registered page is as new as the last fetch that found it unchanged."""
    with read_registry(job.store) as registry:
        confirmed = registry.confirmations()
    hosts, times = pa.array(confirmed.keys(), pa.string()), pa.array(confirmed.values(), pa.float64())
    db.register("confirmations", pa.table({"name": hosts, "confirmed": times}))
    db.execute(f"""
        UPDATE captures SET seen = greatest(seen, confirmed) FROM confirmations WHERE host = name AND build = {number}
    """)
