"""The tables' definitions and their version.

Each table is partitioned by shard, so that replacing or pruning a shard drops files and leaves nothing to vacuum.
The partitions and the record of what is loaded live out of the way, in a schema of their own.
"""

from everytab_assets.model.errors import EverytabError, NewerFormatError
from everytab_assets.storage.postgres.connection import Cursor
from everytab_assets.storage.query_tables import QUERY_TABLES, SAMPLES_SCHEMA, key_types

SCHEMA_VERSION = 1
PARTS_SCHEMA = "everytab_parts"
_CHANGE_LOCK = int.from_bytes(b"everytab")


def schema_of(sampled: bool) -> str:
    return SAMPLES_SCHEMA if sampled else "public"


def host_key(sampled: bool) -> str:
    return ", ".join(["hostname", *key_types(sampled)])


def lock_changes(cursor: Cursor) -> None:
    """Until the transaction ends. Shards that changed the tables side by side would deadlock."""
    cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_CHANGE_LOCK])


def exists(cursor: Cursor, table: str) -> bool:
    # Unlike to_regclass, a query sees what was committed while this transaction waited for its lock.
    cursor.execute("SELECT FROM pg_tables WHERE schemaname || '.' || tablename = %s", [table])
    return bool(cursor.rowcount)


def stored_version(cursor: Cursor) -> int | None:
    if not exists(cursor, f"{PARTS_SCHEMA}.version"):
        return None
    cursor.execute(f"SELECT max(version) FROM {PARTS_SCHEMA}.version")
    if (version := int(cursor.fetchone()[0] or 0)) > SCHEMA_VERSION:
        raise NewerFormatError("The schema in Postgres", version, SCHEMA_VERSION)
    return version


def ensure_schema(cursor: Cursor) -> None:
    """Tables of an older version, or of which one was dropped, are made anew: runs fill them again from the store."""
    lock_changes(cursor)
    names = [f"{schema_of(sampled)}.{table.name}" for sampled in (False, True) for table in QUERY_TABLES]
    version, present = stored_version(cursor), [name for name in names if exists(cursor, name)]
    if version == SCHEMA_VERSION and present == names:
        return
    if version is None and present:
        raise EverytabError(
            f"The database has a table {present[0]} that EveryTab did not make. "
            "Give EVERYTAB_DATABASE_URL a database of its own; nothing was changed."
        )
    cursor.execute(f"""
        DROP TABLE IF EXISTS {", ".join(names)};
        DROP SCHEMA IF EXISTS {PARTS_SCHEMA} CASCADE;
        CREATE SCHEMA {PARTS_SCHEMA};
        CREATE SCHEMA IF NOT EXISTS {SAMPLES_SCHEMA};
        CREATE TABLE {PARTS_SCHEMA}.version AS SELECT {SCHEMA_VERSION} AS version;
        CREATE TABLE {PARTS_SCHEMA}.loads (
            build TEXT, shard SMALLINT, digest TEXT NOT NULL, suffix TEXT NOT NULL,
            loaded TIMESTAMPTZ NOT NULL DEFAULT now(), PRIMARY KEY (build, shard)
        )
    """)
    for sampled in (False, True):
        schema, key = schema_of(sampled), host_key(sampled)
        for table in QUERY_TABLES:
            cursor.execute(
                f"CREATE TABLE {schema}.{table.name} ({columns_sql(table.types(sampled), sampled)}) "
                f"PARTITION BY RANGE ({', '.join(key_types(sampled))})"
            )
        cursor.execute(f"""
            ALTER TABLE {schema}.hosts ADD PRIMARY KEY ({key});
            CREATE INDEX ON {schema}.icons (hostname);
            ALTER TABLE {schema}.icons ADD FOREIGN KEY ({key}) REFERENCES {schema}.hosts ({key})
        """)


def columns_sql(types: dict[str, str], sampled: bool) -> str:
    required = {"hostname", *key_types(sampled)}
    return ", ".join(f"{name} {kind}{' NOT NULL' * (name in required)}" for name, kind in types.items())
