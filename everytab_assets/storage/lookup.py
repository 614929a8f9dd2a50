"""Finds a few rows in a stored table. From a bucket it reads only the row groups that may hold them."""

import hashlib
import io
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from everytab_assets.storage.location import Location
from everytab_assets.storage.partition import ROWS, StoredFile

INDEX = "index"
"""The name of a partition's file of `index_sql`."""
MOST_ROWS_WITHOUT_INDEX = 50_000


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


def index_sql(file: str, column: str) -> str:
    """The rows of a file's index: where each value of the column is, in the order of its hash."""
    return f"""
        SELECT ('0x' || md5({column})[-8:])::UINTEGER AS hash, file_row_number::UINTEGER AS place
        FROM {file} WHERE {column} IS NOT NULL ORDER BY hash
    """


def rows_where(
    store: Location, files: Mapping[str, StoredFile], column: str, values: Collection[str]
) -> list[dict[str, Any]]:
    if not values:
        return []
    wanted, rows = pa.array(list(values), pa.string()), []
    with _open(store, files[ROWS]) as parquet:
        groups: Iterable[int] = range(parquet.num_row_groups)
        if INDEX in files:
            ends = list(accumulate(parquet.metadata.row_group(group).num_rows for group in groups))
            groups = sorted({bisect_right(ends, place) for place in _places(store, files[INDEX], values)})
        for group in groups:
            matches = pc.is_in(parquet.read_row_group(group, [column], use_threads=False)[0], wanted)
            if pc.any(matches).as_py():
                rows += parquet.read_row_group(group, use_threads=False).filter(matches).to_pylist()
    return rows


def _places(store: Location, index: StoredFile, values: Collection[str]) -> Iterator[int]:
    hashes = [int(hashlib.md5(value.encode(), usedforsecurity=False).hexdigest()[-8:], 16) for value in values]
    with _open(store, index) as parquet:
        for group in range(parquet.num_row_groups):
            span = parquet.metadata.row_group(group).column(0).statistics
            if any(span.min <= each <= span.max for each in hashes):
                rows = parquet.read_row_group(group, use_threads=False)
                yield from rows["place"].filter(pc.is_in(rows["hash"], pa.array(hashes, pa.uint32()))).to_pylist()


def _open(store: Location, file: StoredFile) -> pq.ParquetFile:
    return pq.ParquetFile(store.cached_path(file.key) or _RangedFile(store, file))
