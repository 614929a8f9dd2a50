"""Visits that wait for a busy host or address, on disk: a CDN's million URLs take no memory."""

import errno
import os
import pickle
import sqlite3
from pathlib import Path
from typing import Any

from everytab_assets.net.fetcher.visits import Visit


class Parking:
    """First in, first out for each key. The file dies with the run: the journal is what outlives a kill."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, isolation_level=None)
        self._run("PRAGMA journal_mode = OFF")
        self._run("PRAGMA synchronous = OFF")
        self._run("CREATE TABLE parked (key TEXT, visit BLOB)")
        self._run("CREATE INDEX by_key ON parked (key)")
        self._run("BEGIN")  # never committed, so pages reach the disk only when SQLite's 2 MB cache is full

    def close(self) -> None:
        self._db.close()

    def put(self, key: str, visit: Visit) -> None:
        self._run("INSERT INTO parked VALUES (?, ?)", key, pickle.dumps(visit))

    def take(self, key: str) -> Visit:
        number, pickled = self._run("SELECT rowid, visit FROM parked WHERE key = ? ORDER BY rowid LIMIT 1", key)
        self._run("DELETE FROM parked WHERE rowid = ?", number)
        visit: Visit = pickle.loads(pickled)
        return visit

    def _run(self, statement: str, *values: object) -> Any:
        try:
            return self._db.execute(statement, values).fetchone()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
            raise
