"""Every stage, in the order that it runs."""

from everytab_assets.stages import (
    best_icons,
    crawl_index,
    host_titles,
    hosts,
    icon_blobs,
    icon_resolutions,
    icons,
    site,
    tab_bundles,
)
from everytab_assets.stages.framework import Stage
from everytab_assets.stages.linking import LINKING_STAGES

WALL_STAGES = tuple(
    module.STAGE for module in (hosts, host_titles, icons, icon_resolutions, icon_blobs, best_icons, tab_bundles, site)
)
STAGES: dict[str, Stage] = {stage.table.name: stage for stage in (crawl_index.STAGE, *WALL_STAGES, *LINKING_STAGES)}
