"""The rule for a home page, as a query over rows of the index."""

import pyarrow as pa

from everytab_assets.model.build import shard_sql
from everytab_assets.model.tables.crawl_index import IndexOutcome
from everytab_assets.parsing.urls import LONGEST_HOST, normal_host
from everytab_assets.storage.workspace import Database

_OUTCOMES = repr([outcome.value for outcome in IndexOutcome])

IS_BEST_CAPTURE = f"""
    row_number() OVER (
        PARTITION BY host
        ORDER BY list_position({_OUTCOMES}, outcome), scheme DESC, fetch_time DESC, warc_filename, warc_record_offset
    ) = 1
"""
"""For QUALIFY: the nearest to a home page, https before http, the newest, and then always the same one.

A window, since DISTINCT ON cannot spill to disk.
"""

_HTML = r"'^\s*(text/html|application/xhtml\+xml)\s*(;|$)'"
_SURELY_NORMAL = r"'([a-z0-9_-]{1,63}\.){1,3}[a-z][a-z0-9-]{0,40}'"


def best_per_host(db: Database, rows: str, has_charset: bool, shards: int) -> str:
    """A query for each host's best capture among `rows`. Its temporary tables belong to this connection."""
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE names AS
        SELECT coalesce(url_host_name, '') AS name, count(*) AS captures FROM {rows} GROUP BY 1
    """)
    odd = f"SELECT name FROM names WHERE NOT regexp_full_match(name, {_SURELY_NORMAL}) OR contains(name, 'xn--')"
    names = [name for (name,) in db.execute(odd).fetchall()]
    spellings = {"name": pa.array(names, pa.string()), "normal": pa.array(map(_normal, names), pa.string())}
    db.register("spellings", pa.table(spellings))
    # Apart from the joins, since reading a row group of a million takes much of the memory.
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE roots AS
        SELECT url_host_name AS name, lower(url_protocol) AS scheme, make_timestamp(epoch_us(fetch_time)) AS fetch_time,
            {"content_charset" if has_charset else "NULL"}::VARCHAR AS charset,
            warc_filename, warc_record_offset, warc_record_length, warc_segment::VARCHAR AS warc_segment,
            CASE
                WHEN url_port NOT IN (80, 443) THEN 'odd_port'
                WHEN fetch_status IS DISTINCT FROM 200 THEN 'bad_status'
                WHEN regexp_matches(content_mime_type, {_HTML}, 'i') THEN 'ok'
                WHEN regexp_matches(content_mime_detected, {_HTML}, 'i') THEN 'ok'
                ELSE 'not_html'
            END AS nearness
        FROM {rows}
        WHERE url_path IN ('/', '') AND coalesce(url_query, '') = '' AND lower(url_protocol) IN ('http', 'https')
    """)
    return f"""
        WITH hosts AS (
            SELECT name, coalesce(normal, left(name, {LONGEST_HOST})) AS host,
                spellings.name IS NOT NULL AND normal IS NULL AS is_bad, captures
            FROM names LEFT JOIN spellings USING (name)
        ),
        captures AS (
            SELECT host, roots.* EXCLUDE (name, nearness),
                CASE WHEN is_bad THEN 'bad_host' ELSE coalesce(nearness, 'no_home_page') END AS outcome
            FROM hosts LEFT JOIN roots USING (name)
        )
        SELECT *, {shard_sql("host", shards)}::SMALLINT AS shard
        FROM (FROM captures QUALIFY {IS_BEST_CAPTURE})
        JOIN (SELECT host, sum(captures)::BIGINT AS captures FROM hosts GROUP BY host) USING (host)
    """


def _normal(name: str) -> str | None:
    try:
        return None if any(mark in name for mark in "/@?#\\<>\"' ") else normal_host(name)
    except ValueError:
        return None
