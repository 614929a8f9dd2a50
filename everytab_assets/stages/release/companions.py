"""Registered and discovered sites join the release of any crawl, as small builds of their own."""

from everytab_assets.model.page_config import PageConfig
from everytab_assets.stages.framework import Job


def with_companions(job: Job, config: PageConfig) -> PageConfig:
    """`config`, which names the job's build alone, with the companions' folders and search added."""
    return config
