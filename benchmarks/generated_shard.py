"""The tables that the network stages would leave in a shard of any size."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from everytab_assets.demo import Site, plain_icon, write_crawl
from everytab_assets.model.tables import BEST_ICONS, CRAWL_INDEX, HOST_TITLES, ICON_BLOBS, ICON_RESOLUTIONS, ICONS
from everytab_assets.model.tables.table import Table
from everytab_assets.parsing.images.encoding import encode
from everytab_assets.stages import best_icons
from everytab_assets.stages.framework import Job, Output, Stage, Task, materialize
from everytab_assets.storage.documents import write_document
from everytab_assets.storage.packs import PackWriter
from everytab_assets.storage.partition import ROWS, Manifest, parquet_sql

_IMAGE_BYTES = 480
_HOST = "'www.' || md5(i::VARCHAR)[:12] || '.test'"
_DISTINCT_ICONS = 0.7
_NEW_ICONS = 0.01


def store_index(job: Job, hosts: int) -> None:
    """`hosts` home pages, which are all one small record, and a third as many hosts without."""
    source = Path(job.settings.source or "")
    write_crawl(source, [Site("one.test", "One")], job.build.crawl)
    (warc,) = source.rglob("*.warc.gz")
    rows = f"""
        SELECT {_HOST} AS host, 'https' AS scheme, TIMESTAMP '2026-11-01' + to_seconds(i) AS fetch_time, 0 AS shard,
            '{warc.relative_to(source)}' AS warc_filename, 0 AS warc_record_offset,
            {warc.stat().st_size} AS warc_record_length, if(i < {hosts}, 'ok', 'no_home_page') AS outcome
        FROM range({hosts * 4 // 3}) t(i)
    """
    _store(job, CRAWL_INDEX, rows, {"files": "SELECT 0 AS hosts"})


def store_pages(job: Job, hosts: int) -> None:
    """Two icon links a page on average, a tenth of them on one CDN, and ten links to other hosts."""
    rows = f"""
        SELECT {_HOST} AS host, 'https' AS scheme, 'Welcome to ' || md5(host) AS title, i % 3 > 0 AS frameable,
            'crawl-data/{job.build.crawl}/segments/1730477027768.43/warc/' || i // 20 || '.warc.gz@' || i AS record,
            [{{
                url: 'https://' || if(i % 10 = 0, 'cdn.test', host) || '/uploads/'
                    || md5((i * 9 + k)::VARCHAR) || '.png',
                href: '/icon.png', rel: if(k > 1, 'apple-touch-icon', 'icon'), type: 'image/png', sizes: '32x32'
            }} FOR k IN range(i % 5)] AS icon_links,
            ['www.' || md5((hash(i, k) % {hosts})::VARCHAR)[:12] || '.test' FOR k IN range(10)] AS links
        FROM range({hosts}) t(i)
    """
    _store(job, HOST_TITLES, rows)


def store_downloads(job: Job, hosts: int) -> None:
    """Three quarters of the URLs gave a blob. All but 1% of the blobs were decoded by an earlier build."""
    icons = job.partition_of(ICONS)
    candidates = f"{icons.file_sql(icons.require().files[ROWS])} WHERE outcome = 'ok'"
    _store(job, ICON_RESOLUTIONS, f"SELECT DISTINCT icon_host, ['192.0.2.1'] AS addresses FROM {candidates}")
    _store(job, ICON_BLOBS, "SELECT 1 AS size WHERE false")
    basis = materialize(best_icons.STAGE, job).manifest.journal_basis
    known, new = int(hosts * _DISTINCT_ICONS * (1 - _NEW_ICONS)), int(hosts * _DISTINCT_ICONS * _NEW_ICONS)
    with job.workspace.scratch() as scratch:
        packs = PackWriter(job.store, "icons", scratch)
        packed = [packs.add(plain_icon(number))._asdict() | {"blob": known + number} for number in range(new)]
        for pack in packs.finish():
            packs.ship(pack)
        pq.write_table(pa.Table.from_pylist(packed), scratch / "new")
        blobs = f"""
            SELECT url, coalesce(sha256, sha256(blob::VARCHAR)) AS sha256, coalesce(pack, 'icons/old.pack') AS pack,
                coalesce(pack_offset, blob) AS pack_offset, coalesce(size, 4000) AS size,
                if(hash(url, 1) % 4 > 0, 'ok', 'not_found') AS outcome
            FROM (SELECT url, (hash(url) % {known + new})::BIGINT AS blob FROM {candidates})
            LEFT JOIN {parquet_sql([scratch / "new"])} USING (blob)
        """
        _store(job, ICON_BLOBS, blobs)
        decoded = f"""
            SELECT sha256(file_row_number::VARCHAR) AS sha256, 'ok' AS outcome, 'png, 32×32' AS detail,
                (file_row_number % 50)::INTEGER AS rank, image, NULL::VARCHAR AS tone
            FROM {parquet_sql([_random_images(scratch / "images", known)])}
        """
        earlier = _store(job, BEST_ICONS, "SELECT '' AS host WHERE false", {"decoded": decoded})
    earlier.journal_basis = basis
    write_document(job.store, f"{job.partition_of(BEST_ICONS).folder}/manifest.json", earlier)


def _random_images(path: Path, count: int) -> Path:
    """Noise after a real image, so that each opens and none compresses."""
    image = encode(Image.new("RGBA", (32, 32), "teal"))
    with pq.ParquetWriter(path, pa.schema([("image", pa.binary())]), compression="none") as writer:
        for done in range(0, count, 10_000):
            images = [image + os.urandom(_IMAGE_BYTES - len(image)) for _ in range(min(10_000, count - done))]
            writer.write_table(pa.table({"image": images}))
    return path


def _store(job: Job, table: Table, rows: str, side_tables: Mapping[str, str] | None = None) -> Manifest:
    def run(task: Task) -> Output:
        given, defaults = (
            task.db.sql(rows).columns,
            {column.name: "NULL" for column in table.columns} | {"outcome": "'ok'"},
        )
        added = "".join(f', {value} AS "{name}"' for name, value in defaults.items() if name not in given)
        return Output(f"SELECT *{added} FROM ({rows})", side_tables or {})

    alone = dataclasses.replace(table, upstream=(), input_sql=f"SELECT count(*) FROM {table.name}")
    return materialize(Stage(alone, run, still_whole=lambda *_: False), job).manifest
