"""One table per asset, in the order of the pipeline."""

from collections.abc import Iterable

from everytab_assets.model.tables.best_icons import BEST_ICONS
from everytab_assets.model.tables.crawl_index import CRAWL_INDEX
from everytab_assets.model.tables.host_titles import HOST_TITLES
from everytab_assets.model.tables.hosts import HOSTS
from everytab_assets.model.tables.icon_blobs import ICON_BLOBS
from everytab_assets.model.tables.icon_resolutions import ICON_RESOLUTIONS
from everytab_assets.model.tables.icons import ICONS
from everytab_assets.model.tables.linking import LINKING_TABLES
from everytab_assets.model.tables.site import SITE
from everytab_assets.model.tables.tab_bundles import TAB_BUNDLES

__all__ = [
    "BEST_ICONS",
    "CRAWL_INDEX",
    "HOSTS",
    "HOST_TITLES",
    "ICONS",
    "ICON_BLOBS",
    "ICON_RESOLUTIONS",
    "LINKING_TABLES",
    "SITE",
    "TABLES",
    "TAB_BUNDLES",
    "WALL_TABLES",
    "parse_loss_limits",
]

WALL_TABLES = (HOSTS, HOST_TITLES, ICONS, ICON_RESOLUTIONS, ICON_BLOBS, BEST_ICONS, TAB_BUNDLES, SITE)
"""What every shard needs before a release."""

TABLES = {table.name: table for table in (CRAWL_INDEX, *WALL_TABLES, *LINKING_TABLES)}


def parse_loss_limits(items: Iterable[str]) -> dict[str, float]:
    """Every loss limit by `asset.name`, with the defaults overridden by items such as `host_titles.errors=2%`."""
    limits = {f"{table.name}.{limit.name}": limit.most for table in TABLES.values() for limit in table.loss_limits}
    for item in items:
        name, _, text = (part.strip() for part in item.partition("="))
        if name not in limits:
            raise ValueError(f"there is no loss limit {name!r}; there are {', '.join(limits)}")
        try:
            limits[name] = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            limits[name] = -1
        if not 0 <= limits[name] <= 1:
            raise ValueError(f"{name} needs a share such as 5% or 0.05")
    return limits
