import dataclasses
import json

import pytest

from everytab_assets.model.errors import EverytabError, NewerFormatError
from everytab_assets.model.tables import HOSTS
from everytab_assets.model.tables.table import MAY_PASS, Column, Outcome, Table
from everytab_assets.stages.framework import Options, Output, Resumable, Stage, materialize
from everytab_assets.stages.framework.runner import recount
from everytab_assets.storage.builds import note_run, shard_count
from everytab_assets_tests.tables import BUILD, job_for, read_rows, store_rows


class Visit(Outcome):
    ok = "ok", "Visited."
    busy = "busy", "Not now.", MAY_PASS
    gone = "gone", "Never."


VISITS = Table("visits", "", "hosts", (Column("host", "VARCHAR", ""),), Visit, (HOSTS,), "SELECT count(*) FROM hosts")


class Visitor:
    """A stage whose outcome for a host is the first word of its name."""

    def __init__(self, stop_after=None):
        self.visited, self.stop_after = [], stop_after
        self.stage = Stage(VISITS, self.run, settings=("require_icon",), fetches=True)

    def run(self, task):
        with Resumable(task, "SELECT host FROM hosts", "host") as work:
            for (host,) in task.spool(f"{work.pending} ORDER BY host"):
                if len(self.visited) == self.stop_after:
                    raise KeyboardInterrupt
                self.visited.append(host)
                work.add((host, host.partition(".")[0], None))
        return Output(work.finished)


def store_hosts(job, *hosts):
    store_rows(job, HOSTS, [{"host": host} for host in hosts])


def visits(job, **changes):
    visitor = Visitor()
    result = materialize(dataclasses.replace(visitor.stage, **changes), job)
    return "skipped" if result.skipped else visitor.visited


@pytest.fixture
def job(workspace):
    job = job_for(workspace)
    store_hosts(job, "busy.a", "gone.b", "ok.c")
    return job


def test_finished_work_is_skipped_even_if_its_input_was_written_again(job):
    assert visits(job) == ["busy.a", "gone.b", "ok.c"]
    store_hosts(job, "ok.c", "gone.b", "busy.a")
    assert visits(job) == "skipped"


def test_a_new_input_costs_only_its_new_rows(job):
    visits(job)
    store_hosts(job, "ok.c", "ok.d")
    assert visits(job) == ["ok.d"]
    assert [row["host"] for row in read_rows(job, VISITS)] == ["ok.c", "ok.d"]


def test_a_new_version_or_setting_rebuilds_from_what_was_fetched(job, make_workspace):
    visits(job)
    assert visits(job, version=2) == []
    assert visits(job_for(make_workspace(require_icon=True)), version=2) == []


@pytest.mark.parametrize(
    ("options", "again"),
    [(Options(retry_failed=True), ["busy.a"]), (Options(refetch=True), ["busy.a", "gone.b", "ok.c"])],
)
def test_options_choose_what_is_tried_again(job, options, again):
    visits(job)
    assert visits(dataclasses.replace(job, options=options)) == again


def test_a_stopped_stage_has_no_partition_and_goes_on_from_its_journal(job):
    with pytest.raises(KeyboardInterrupt):
        materialize(Visitor(stop_after=2).stage, job)
    assert job.partition_of(VISITS).manifest() is None
    assert visits(job) == ["ok.c"]
    assert len(job.store.sizes(job.partition_of(VISITS).folder)) == 2


def test_a_lost_file_is_made_again(job):
    visits(job)
    job.store.delete([job.partition_of(VISITS).require().files["rows"].key])
    assert len(visits(job)) == 3


@pytest.mark.parametrize("rows", ["FROM hosts LIMIT 2", "SELECT * REPLACE ('undeclared' AS outcome) FROM hosts"])
def test_rows_that_vanish_or_have_no_declared_outcome_unbalance_the_tally(job, rows):
    assert not materialize(Stage(VISITS, lambda _: Output(rows)), job).manifest.tally.balanced


def test_a_recount_sees_that_the_input_has_changed(job):
    visits(job)
    assert recount(VISITS, job).lost == {"busy": 1, "gone": 1}
    store_hosts(job, "ok.c")
    assert not recount(VISITS, job).balanced


def test_a_query_that_outgrows_its_memory_names_the_setting(make_workspace):
    job = job_for(make_workspace(duckdb_memory_mb=100))
    store_hosts(job, "ok.c")
    greedy = Stage(VISITS, lambda task: task.count("SELECT len(list(i)) FROM range(100_000_000) t(i)"))
    with pytest.raises(EverytabError, match="Raise EVERYTAB_DUCKDB_MEMORY_MB"):
        materialize(greedy, job)


def test_a_missing_input_is_named(workspace):
    with pytest.raises(EverytabError, match="hosts of CC-MAIN-2026-47, shard 000 has not been built yet"):
        visits(job_for(workspace))


def test_data_of_a_newer_format_is_refused_and_left_alone(job):
    visits(job)
    key = f"{job.partition_of(VISITS).folder}/manifest.json"
    job.store.put(key, newer := json.dumps(json.loads(job.store.get(key)) | {"format": 2}).encode())
    with pytest.raises(NewerFormatError, match="has format 2"):
        visits(job)
    assert job.store.get(key) == newer


def test_a_changed_shard_count_is_refused(workspace):
    note_run(workspace.store, BUILD, 4)
    with pytest.raises(EverytabError, match="Set EVERYTAB_SHARDS=4"):
        shard_count(workspace.store, BUILD, workspace.settings)


def test_a_home_may_have_any_name(make_workspace, tmp_path):
    job = job_for(make_workspace(home=tmp_path / "it's [a=b] *ü"))
    store_hosts(job, "ok.c")
    assert visits(job) == ["ok.c"]
