"""How the work is divided, how the crawl is read, and what may be published."""

import os

from pydantic import BaseModel, Field

MOST_DEFAULT_WORKERS = 8


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_DEFAULT_WORKERS)


class PipelineSettings(BaseModel):
    shards: int = Field(16, ge=1, le=999, description="Shards per crawl. Stored with the data, and fixed from then on.")
    workers: int = Field(
        default_factory=_cores,
        ge=1,
        description=f"Shards that run at once on a machine. By default one per core, up to {MOST_DEFAULT_WORKERS}.",
    )
    machines: int = Field(1, ge=1, description="Machines that share the work. Every limit is divided among them.")
    duckdb_memory_mb: int = Field(
        450, ge=100, description="DuckDB's memory in each worker; the rest spills to disk. Four workers fit in 8 GB."
    )
    journal_flush_s: float = Field(2, gt=0, description="Finished rows reach the disk this often: what a kill costs.")
    journal_seal_s: float = Field(
        180, gt=0, description="The journal reaches the store this often: what a lost machine costs."
    )
    lease_s: float = Field(
        120, ge=1, description="A partition's lock in a bucket expires this long after its holder was last heard of."
    )
    dry_run_rows: int = Field(10_000, ge=1, description="The most rows that a dry run takes.")

    source_rate: float | None = Field(
        None,
        gt=0,
        description="Requests a second to the source, over all workers. By default 10 on Common Crawl's HTTPS server, "
        "1,000 on its bucket, and no cap elsewhere.",
    )
    source_connections: int = Field(
        48, ge=1, description="Ranged reads in flight per worker: enough for 250 a second at S3's latency."
    )
    source_deadline_s: float = Field(60, gt=0, description="The longest wait for one read from the source.")
    source_patience_s: float = Field(
        600, gt=0, description="How long a source that has worked may refuse or be gone before the stage fails."
    )
    most_record_bytes: int = Field(
        8 << 20, ge=1, description="The largest WARC record, stored or inflated. Common Crawl cuts pages at 5 MiB."
    )

    bundle_bytes: int = Field(
        1_000_000, ge=20_000, le=1_050_000, description="What a bundle aims for. None is ever above 1.1 MB."
    )
    require_icon: bool = Field(False, description="Leave tabs with no icon off the wall, rather than show a globe.")
    loss_limits: tuple[str, ...] = Field(
        (),
        description="Thresholds of the loss checks, as in `host_titles.errors=2%,best_icons.no_icon=40%`. "
        "docs/outcomes.md has their names and defaults.",
    )
    least_rows_for_rates: int = Field(
        100, ge=0, description="Below this many rows a loss rate is noise, and its check passes."
    )
    release_least_tabs: float = Field(
        0.5, ge=0, le=1, description="A release needs this share of the live site's tabs, unless told `--replace`."
    )
    release_most_errors: float = Field(
        0.1, ge=0, le=1, description="A release may have lost this share of its home pages to errors."
    )
    release_most_icon_drop: float = Field(
        0.1, ge=0, le=1, description="A release's share of tabs with an icon may be this far below the live site's."
    )
    release_guard_hosts: int = Field(1000, ge=0, description="The last two guards apply from this many hosts up.")

    @property
    def total_workers(self) -> int:
        """The shards that can run at once over all machines."""
        return self.workers * self.machines
