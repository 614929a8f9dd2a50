from everytab_assets.model.tables.host_titles import HOST_TITLES
from everytab_assets.model.tables.icon_blobs import ICON_BLOBS
from everytab_assets.model.tables.icons import ICONS
from everytab_assets.model.tables.table import Column, LossLimit, Outcome, Table


class BestIconOutcome(Outcome):
    ok = "ok", "The host has an icon."
    no_download = "no_download", "None of its candidates could be downloaded."
    unreadable = "unreadable", "What was downloaded is not a readable image."
    blank = "blank", "Its images are blank."


BEST_ICONS = Table(
    name="best_icons",
    description="The best icon of each host, ready to publish. A host that is lost here keeps its tab.",
    unit="hosts",
    own_columns=(
        Column("host", "VARCHAR", "The host name."),
        Column("url", "VARCHAR", "The winning candidate."),
        Column("sha256", "VARCHAR", "The hash of the original."),
        Column("image", "BLOB", "The published WebP."),
        Column("tone", "VARCHAR", "`dark` or `light` where the icon would vanish on a tab of that colour."),
    ),
    outcomes=BestIconOutcome,
    upstream=(HOST_TITLES, ICONS, ICON_BLOBS),
    input_sql="SELECT count(*) FROM host_titles WHERE outcome = 'ok'",
    loss_limits=(LossLimit("no_icon", tuple(BestIconOutcome)[1:], 0.5, "Most sites that are still up have an icon."),),
)
