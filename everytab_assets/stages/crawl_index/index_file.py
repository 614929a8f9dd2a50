"""One Parquet file of the index. From a remote source, only the bytes that the scan needs are fetched."""

import struct
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from everytab_assets.model.errors import EverytabError
from everytab_assets.model.text import printable
from everytab_assets.net.source import Source

NEEDED_COLUMNS = (
    "url_host_name",
    "url_protocol",
    "url_port",
    "url_path",
    "url_query",
    "fetch_time",
    "fetch_status",
    "content_mime_type",
    "content_mime_detected",
    "warc_filename",
    "warc_record_offset",
    "warc_record_length",
    "warc_segment",
)
OPTIONAL_COLUMNS = ("content_charset",)
"""Older crawls lack it."""

_MAGIC = b"PAR1"
_TAIL = struct.Struct("<I4s")
_MOST_FOOTER_BYTES = 64 << 20
_MOST_READ_BYTES = 16 << 20


@dataclass(frozen=True)
class IndexFile:
    source: Source
    key: str
    size: int
    footer: bytes
    metadata: pq.FileMetaData

    @classmethod
    def open(cls, source: Source, key: str) -> "IndexFile":
        if (size := source.size(key)) is None:
            raise EverytabError(f"The index file {source}/{key} is listed, but is not there.")
        tail = source.read(key, max(0, size - _TAIL.size), _TAIL.size)
        length, magic = _TAIL.unpack(tail.rjust(_TAIL.size))
        if magic != _MAGIC or length > min(size - _TAIL.size, _MOST_FOOTER_BYTES):
            raise damaged(source, key, "it does not end as Parquet does")
        footer = source.read(key, size - _TAIL.size - length, length) + tail
        try:
            metadata = pq.read_metadata(pa.BufferReader(_MAGIC + footer))
        except (pa.ArrowException, OSError) as error:
            raise damaged(source, key, error) from None
        if missing := [name for name in NEEDED_COLUMNS if name not in metadata.schema.names]:
            raise EverytabError(f"The index file {source}/{key} lacks the column {', '.join(missing)}.")
        return cls(source, key, size, footer, metadata)

    def rows_of(self, group: int) -> range:
        first = sum(self.metadata.row_group(earlier).num_rows for earlier in range(group))
        return range(first, first + self.metadata.row_group(group).num_rows)

    def spans(self, group: int | None) -> list[tuple[int, int]]:
        """The (offset, length) of each read that the needed columns take, in one row group or all."""
        wanted = [n for n, name in enumerate(self.metadata.schema.names) if name in NEEDED_COLUMNS + OPTIONAL_COLUMNS]
        runs: list[list[int]] = []
        for number in range(self.metadata.num_row_groups) if group is None else [group]:
            for chunk in map(self.metadata.row_group(number).column, wanted):
                start = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
                if runs and runs[-1][1] == start:
                    runs[-1][1] += chunk.total_compressed_size
                else:
                    runs.append([start, start + chunk.total_compressed_size])
        return [
            (at, min(_MOST_READ_BYTES, end - at)) for start, end in runs for at in range(start, end, _MOST_READ_BYTES)
        ]

    def on_disk(self, group: int | None, spare: Path) -> Path:
        """The file itself, or at `spare` a sparse copy with holes where the scan does not look."""
        if self.source.is_local:
            return self.source.local_path(self.key)
        with spare.open("wb") as file:
            file.write(_MAGIC)
            for offset, length in self.spans(group):
                file.seek(offset)
                file.write(self.source.read(self.key, offset, length))
            file.seek(self.size - len(self.footer))
            file.write(self.footer)
        return spare


def damaged(source: Source, key: str, cause: object) -> EverytabError:
    return EverytabError(f"The index file {source}/{key} is damaged: {printable(cause)}")
