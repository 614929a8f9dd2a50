from everytab_assets.model.tables.icon_resolutions import ICON_RESOLUTIONS
from everytab_assets.model.tables.icons import ICONS
from everytab_assets.model.tables.table import Column, Outcome, Table


class BlobOutcome(Outcome):
    ok = "ok", "The bytes are in a pack."


ICON_BLOBS = Table(
    name="icon_blobs",
    description="Each distinct icon URL, downloaded once and stored by content hash in a pack.",
    unit="URLs",
    own_columns=(
        Column("url", "VARCHAR", "The icon's URL."),
        Column("sha256", "VARCHAR", "The hash of its bytes."),
        Column("pack", "VARCHAR", "The pack's key in the store."),
        Column("pack_offset", "BIGINT", "Where in the pack the bytes begin."),
        Column("size", "INTEGER", "Their length."),
    ),
    outcomes=BlobOutcome,
    upstream=(ICONS, ICON_RESOLUTIONS),
    input_sql="SELECT count(DISTINCT url) FROM icons WHERE outcome = 'ok'",
    example_sql="url",
)
