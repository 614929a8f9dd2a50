"""Work that is done row by row and never twice."""

import hashlib
import shutil
from collections.abc import Sequence
from typing import Any

from everytab_assets.model.build import shard_key
from everytab_assets.model.tables.table import Column
from everytab_assets.model.text import sql_text
from everytab_assets.stages.framework.task import Task
from everytab_assets.storage.builds import PACKS_FOLDER
from everytab_assets.storage.journal import Journal
from everytab_assets.storage.packs import PackWriter
from everytab_assets.storage.partition import ROWS, parquet_sql


class Resumable:
    """Keeps finished rows across kills and rebuilds.

        with Resumable(task, "SELECT DISTINCT url FROM ...", key="url") as work:
            for (url,) in task.spool(work.pending):
                work.add((url, ..., outcome, detail))
        return Output(work.finished)

    `wanted` gives one row per piece of work, with the `key` columns. Rows of the partition as it stands are reused
    where `reusable` holds, unless `basis` (whatever makes them wrong) has changed or the options say otherwise.
    Rows have the table's columns, or with `side` those of that side table, which then has no fetch options.
    """

    def __init__(
        self,
        task: Task,
        wanted: str,
        key: str,
        *,
        basis: object = 1,
        reusable: str = "true",
        side: tuple[str, Sequence[Column]] | None = None,
        packs: bool = False,
    ) -> None:
        self._task, self._wanted, self._key, self._reusable = task, wanted, key, reusable
        self._file, columns = side or (ROWS, task.partition.table.columns)
        self._empty = "SELECT " + ", ".join(f'NULL::{c.type} AS "{c.name}"' for c in columns) + " WHERE false"
        task.journal_basis = hashlib.sha256(repr((self._empty, basis)).encode()).hexdigest()[:12]
        job, settings = task.job, task.settings
        self._folder = job.workspace.work_folder(task.partition.folder)
        local = self._folder / task.journal_basis
        local.mkdir(parents=True, exist_ok=True)
        prefix = f"{PACKS_FOLDER}/{job.build.path}/{shard_key(job.shard or 0)}"
        self._packs = PackWriter(job.store, prefix, local) if packs else None
        self._journal = Journal(
            job.store,
            f"{task.partition.folder}/journal-{task.journal_basis}",
            local,
            task.db.sql(self._empty).to_arrow_table().schema,
            settings.journal_flush_s,
            settings.journal_seal_s,
            self._packs,
        )

    def __enter__(self) -> "Resumable":
        self._task.db.execute(f"CREATE OR REPLACE VIEW earlier AS {self._earlier()}")
        self._journal.__enter__()
        try:
            self._view_journal()
            total = self._task.count(f"SELECT count(*) FROM ({self._wanted})")
            self._task.progress.start(total, total - self._task.count(f"SELECT count(*) FROM ({self.pending})"))
        except BaseException as error:
            self._journal.__exit__(type(error))
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._task.row_clock.stop()
        self._journal.__exit__(kind)
        if kind is None:
            self._view_journal()
            self._task.after_commit.append(self._clean_up)

    @property
    def packs(self) -> PackWriter:
        assert self._packs, "pass packs=True"
        return self._packs

    @property
    def pending(self) -> str:
        """The rows of `wanted` that were not finished when this run began."""
        done = f"SELECT {self._key} FROM journaled UNION ALL SELECT {self._key} FROM earlier"
        return f"SELECT * FROM ({self._wanted}) ANTI JOIN ({done}) USING ({self._key})"

    @property
    def finished(self) -> str:
        """After the block: one row for each row of `wanted`."""
        rows = f"FROM journaled UNION ALL FROM earlier ANTI JOIN journaled USING ({self._key})"
        return f"SELECT * FROM ({rows}) SEMI JOIN ({self._wanted}) USING ({self._key})"

    def add(self, row: Sequence[Any]) -> None:
        self._journal.add(row)
        self._task.row_clock.rows += 1
        self._task.progress.advance()

    def _earlier(self) -> str:
        task, options = self._task, self._task.job.options
        previous = task.previous
        if not previous or previous.journal_basis != task.journal_basis:
            return self._empty
        file, conditions = previous.files[self._file], [self._reusable]
        if task.job.store.size(file.key) != file.bytes:
            return self._empty
        if self._file == ROWS:
            if options.refetch:
                return self._empty
            if options.retry_failed and (retryable := task.partition.table.retryable):
                conditions.append(f"outcome NOT IN ({', '.join(map(sql_text, retryable))})")
        return f"FROM {task.partition.file_sql(file)} WHERE ({') AND ('.join(conditions)})"

    def _view_journal(self) -> None:
        sealed = self._journal.sealed()
        self._task.db.execute(
            f"CREATE OR REPLACE VIEW journaled AS {f'FROM {parquet_sql(sealed)}' if sealed else self._empty}"
        )
        # Only a run that lost its lease while stalled can journal a row twice, so the costly way is rare.
        if len(sealed) > 1 and self._task.count(f"SELECT count(*) - count(DISTINCT ({self._key})) FROM journaled"):
            once = f"FROM {parquet_sql(sealed)} QUALIFY row_number() OVER (PARTITION BY {self._key}) = 1"
            self._task.db.execute(f"CREATE OR REPLACE VIEW journaled AS {once}")

    def _clean_up(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        if self._packs:
            query = f"SELECT DISTINCT pack FROM {self._task.partition.table.name}"
            named = {pack for (pack,) in self._task.db.execute(query).fetchall()}
            store = self._task.job.store
            store.delete(key for key in store.sizes(self._packs.prefix) if key not in named)
