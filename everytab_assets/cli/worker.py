"""A process that `everytab run` keeps for one Dagster run after another. Dagster is imported here alone."""

import gc
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from everytab_assets.model.errors import EverytabError
from everytab_assets.model.events import Event


class Order(NamedTuple):
    """One Dagster run."""

    crawl: str
    shard: int | None
    assets: tuple[str, ...]
    config: dict[str, Any]
    """Of the resource `everytab`."""


def start(send: Callable[[Event], None]) -> None:
    gc.disable()  # what is imported lives for ever, so collecting it is wasted time
    from everytab_assets import definitions  # noqa: F401  (while the first run is still being planned)
    from everytab_assets.orchestration import telling

    gc.freeze()
    gc.enable()
    telling.listener = send


def prepare(crawl: str) -> None:
    from everytab_assets.orchestration.killed_runs import clear_killed_runs
    from everytab_assets.orchestration.partitions import register_crawl

    clear_killed_runs(_instance())
    register_crawl(_instance(), crawl)


def execute(order: Order) -> None:
    from everytab_assets.orchestration.assets import WHOLE_CRAWL_TAG
    from everytab_assets.orchestration.partitions import partition_key

    assets, tags = order.assets, {}
    if order.config.get("dry_run"):
        assets, tags = ("crawl_index",), {WHOLE_CRAWL_TAG: ",".join(order.assets)}
    result = _job(assets).execute_in_process(
        # Dagster's own log goes to its UI. The terminal belongs to the progress bars.
        {
            "resources": {"everytab": {"config": order.config}},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        },
        instance=_instance(),
        partition_key=partition_key(order.crawl, order.shard),
        tags=tags,
        raise_on_error=False,
    )
    if not result.success:
        raise EverytabError(_cause(result))


def _cause(result: Any) -> str:
    for event in result.all_events:
        if event.is_step_failure and (failure := event.step_failure_data.user_failure_data):
            return str(failure.description)
        if error := getattr(event.event_specific_data, "error", None):
            first = (error.cause or error).message.strip().partition("\n")[0]
            return f"{event.step_key or 'The run'} failed: {first} (run {result.run_id[:8]} in Dagster's UI has more)"
    return f"Run {result.run_id[:8]} was stopped."


@cache
def _job(assets: tuple[str, ...]) -> Any:
    from dagster import AssetKey

    from everytab_assets.definitions import defs
    from everytab_assets.orchestration.jobs import JOBS, job_with

    name = job_with(assets[0])
    job = defs.resolve_job_def(name)
    return job if set(assets) == set(JOBS[name][0]) else job.get_subset(asset_selection=set(map(AssetKey, assets)))


@cache
def _instance() -> Any:
    from dagster import DagsterInstance

    return DagsterInstance.get()
