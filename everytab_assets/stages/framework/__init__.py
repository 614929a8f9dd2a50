"""What every stage shares: skipping finished work, views of its inputs, the journal and the manifest."""

from everytab_assets.stages.framework.resumable import Resumable
from everytab_assets.stages.framework.runner import Materialized, materialize
from everytab_assets.stages.framework.stage import Output, Stage
from everytab_assets.stages.framework.task import Job, Options, Progress, Task

__all__ = ["Job", "Materialized", "Options", "Output", "Progress", "Resumable", "Stage", "Task", "materialize"]
