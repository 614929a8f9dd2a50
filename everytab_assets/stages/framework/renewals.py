"""A registered site's icons are fetched again when its page changes or someone asks for a refresh."""

from typing import Any

import pyarrow as pa

from everytab_assets.model.build import OWN_CRAWL
from everytab_assets.stages.framework.task import Job, Task
from everytab_assets.storage.registry import read_registry

_MARK = "renewal"


def last_renewal(job: Job) -> dict[str, Any]:
    """For `Stage.depends_on`."""
    if job.build.crawl != OWN_CRAWL:
        return {}
    with read_registry(job.store) as registry:
        return {_MARK: registry.last_renewal()}


def create_renewed(task: Task) -> None:
    """Makes `renewed(host)`: the sites that were renewed since the partition was built."""
    hosts: list[str] = []
    if task.job.build.crawl == OWN_CRAWL and task.previous:
        with read_registry(task.job.store) as registry:
            hosts = registry.renewed_after(task.previous.settings.get(_MARK, 0))
    task.db.register("renewed", pa.table({"host": pa.array(hosts, pa.string())}))
