"""What the daemon looks after. Neither of these starts a run: a crawl costs money, so a person or cron does."""

import dagster as dg

from everytab_assets.model.errors import EverytabError
from everytab_assets.net.source import latest_crawl
from everytab_assets.orchestration.killed_runs import clear_killed_runs
from everytab_assets.orchestration.partitions import CRAWLS
from everytab_assets.storage.builds import OWN_SOURCES_FOLDER, TABLES_FOLDER
from everytab_assets.storage.workspace import Workspace

_RUNNING = dg.DefaultSensorStatus.RUNNING


@dg.sensor(minimum_interval_seconds=3600, default_status=_RUNNING)
def new_crawls(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Registers the source's newest crawl, and those in the store, as partitions."""
    workspace, trouble = Workspace.from_environment(), None
    crawls = {*workspace.store.folders(TABLES_FOLDER), *workspace.store.folders(f"{OWN_SOURCES_FOLDER}/crawl-data")}
    try:
        crawls.add(latest_crawl(workspace))
    except EverytabError as error:
        trouble = str(error)
    new = sorted(crawls - set(context.instance.get_dynamic_partitions("crawl")))
    return dg.SensorResult(
        dynamic_partitions_requests=[CRAWLS.build_add_request(new)] if new else [],
        skip_reason=trouble or (f"Registered {', '.join(new)}." if new else "There is no new crawl."),
    )


@dg.sensor(minimum_interval_seconds=30, default_status=_RUNNING)
def killed_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Marks runs whose process was killed as failed, which frees their place in the queue."""
    return dg.SkipReason(f"Killed runs cleared: {clear_killed_runs(context.instance)}.")
