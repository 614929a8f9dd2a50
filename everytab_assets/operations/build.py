"""What every way in shares: the locks around a partition's work, and a whole build with no Dagster."""

from collections.abc import Iterator
from contextlib import contextmanager

from everytab_assets.model.build import Build, shard_key
from everytab_assets.model.phases import RELEASE, Phase, phases
from everytab_assets.model.tables import TABLES
from everytab_assets.operations.database import load_shard
from everytab_assets.stages.framework import Job, Options, materialize
from everytab_assets.stages.framework.runner import naming_our_faults
from everytab_assets.stages.pipeline import STAGES
from everytab_assets.stages.release import Published, publish
from everytab_assets.storage.builds import lock_name, note_run, shard_count
from everytab_assets.storage.workspace import Workspace


@contextmanager
def holding(workspace: Workspace, build: Build, shard: int | None, options: Options) -> Iterator[Job]:
    """The job for a shard, or with None for the crawl, under its lock and in one of the machine's slots."""
    shards = shard_count(workspace.store, build, workspace.settings)
    what = str(build) if shard is None else f"{build}, shard {shard_key(shard)}"
    with naming_our_faults(), workspace.lock(lock_name(build, shard), what) as confirm, workspace.machine_slot():
        job = Job(workspace, build, shards, shard, options, confirm)
        yield job
        _free_disk(job)


def note_progress(job: Job) -> None:
    """Makes this the last run. Only work that got somewhere is noted, so a mistyped crawl leaves no trace."""
    note_run(job.store, job.build, job.shards)


def build_without_dagster(
    workspace: Workspace, build: Build, options: Options | None = None, release: bool = True
) -> Published | None:
    """One shard after another, in this process."""
    published, shards = None, shard_count(workspace.store, build, workspace.settings)
    for phase in phases(workspace.settings, release=release):
        for shard in range(shards) if phase.sharded else [None]:
            published = build_phase(workspace, build, phase, shard, options or Options()) or published
    return published


def build_phase(
    workspace: Workspace, build: Build, phase: Phase, shard: int | None, options: Options
) -> Published | None:
    published = None
    with holding(workspace, build, shard, options) as job:
        for name in phase.assets:
            if name == RELEASE:
                published = publish(job)
            else:
                materialize(STAGES[name], job)
        note_progress(job)
        if phase.sharded:
            load_shard(job)
    return published


def _free_disk(job: Job) -> None:
    """A bucket's tables are on this disk only while their shard is worked on."""
    for table in TABLES.values():
        if table.sharded and job.shard is not None:
            job.store.drop_cache(job.partition_of(table).folder)
