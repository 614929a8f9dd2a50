"""One module or package per asset: tables in, a table out."""
