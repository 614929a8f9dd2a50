"""The tables behind links, ranks and search."""

from everytab_assets.model.tables.table import Table

LINKING_TABLES: tuple[Table, ...] = ()
