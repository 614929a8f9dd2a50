"""Finds a few rows in a stored table. From a bucket it reads the key column and the row groups that match."""

import io
from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from everytab_assets.storage.location import Location
from everytab_assets.storage.partition import StoredFile


class _RangedFile(io.RawIOBase):
    def __init__(self, store: Location, file: StoredFile) -> None:
        self._store, self._file, self._at = store, file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._file.bytes)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        data = self._store.read(self._file.key, self._at, self._file.bytes - self._at if size < 0 else size)
        self._at += len(data)
        return data


def rows_where(store: Location, file: StoredFile, column: str, values: Collection[str]) -> list[dict[str, Any]]:
    if not values:
        return []
    wanted, rows = pa.array(list(values), pa.string()), []
    with pq.ParquetFile(store.cached_path(file.key) or _RangedFile(store, file)) as parquet:
        for group in range(parquet.num_row_groups):
            matches = pc.is_in(parquet.read_row_group(group, [column], use_threads=False)[0], wanted)
            if pc.any(matches).as_py():
                rows += parquet.read_row_group(group, use_threads=False).filter(matches).to_pylist()
    return rows
