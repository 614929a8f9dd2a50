"""Where tables, icon packs and the site are kept."""
