from everytab_assets.model.tables.best_icons import BEST_ICONS
from everytab_assets.model.tables.host_titles import HOST_TITLES
from everytab_assets.model.tables.table import Column, LossLimit, Outcome, Table


class TabOutcome(Outcome):
    ok = "ok", "The host has a tab in a bundle."
    no_icon = "no_icon", "It has no icon, and `EVERYTAB_REQUIRE_ICON` is set."
    too_large = "too_large", "The tab alone would take a twentieth of a full bundle."


TAB_BUNDLES = Table(
    name="tab_bundles",
    description="Every tab as it is published, shuffled into bundles of even size.",
    unit="tabs",
    own_columns=(
        Column("host", "VARCHAR", "The host name."),
        Column("title", "VARCHAR", "The tab's title."),
        Column("has_icon", "BOOLEAN", "Whether it has an icon."),
        Column("bundle", "INTEGER", "The bundle's number in its shard's folder."),
        Column("tab_offset", "INTEGER", "The byte at which the tab begins in the bundle."),
        Column("tab_length", "INTEGER", "Its length in bytes."),
        Column("tab", "VARCHAR", "The tab's JSON."),
    ),
    outcomes=TabOutcome,
    upstream=(HOST_TITLES, BEST_ICONS),
    input_sql="SELECT count(*) FROM host_titles WHERE outcome = 'ok'",
    lookup_column="host",
    loss_limits=(LossLimit("too_large", (TabOutcome.too_large,), 0.001, "Titles and icons are cut to size."),),
)
