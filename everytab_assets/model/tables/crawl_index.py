"""The index of a crawl, boiled down to one row per host and index file."""

from everytab_assets.model.tables.table import Column, LossLimit, Outcome, Table


class IndexOutcome(Outcome):
    """In order of how near a host came to having a home page."""

    ok = "ok", "The crawl has the host's home page."
    not_html = "not_html", "The home page is neither HTML nor XHTML."
    bad_status = "bad_status", "The home page's status is not 200."
    odd_port = "odd_port", "The home page is only on a port other than 80 and 443."
    no_home_page = "no_home_page", "The crawl has other pages of the host, but not `/`."
    bad_host = "bad_host", "The index gives no host name that a browser would open."


CAPTURE_COLUMNS = (
    Column("host", "VARCHAR", "The host name, in lower-case ASCII."),
    Column("scheme", "VARCHAR", "`https` or `http`."),
    Column("fetch_time", "TIMESTAMP", "When the home page was captured, in UTC."),
    Column("charset", "VARCHAR", "The charset that the crawler detected."),
    Column("warc_filename", "VARCHAR", "The file that holds the capture."),
    Column("warc_record_offset", "BIGINT", "Where the record begins."),
    Column("warc_record_length", "INTEGER", "The record's stored length."),
    Column("warc_segment", "VARCHAR", "The crawl's segment."),
)

CRAWL_INDEX = Table(
    name="crawl_index",
    description="One pass over the crawl's columnar index: each host's best home page in each index file.",
    unit="index entries",
    own_columns=(
        *CAPTURE_COLUMNS,
        Column("shard", "SMALLINT", "A stable hash of the host."),
        Column("captures", "BIGINT", "The rows of the index that this one stands for."),
    ),
    outcomes=IndexOutcome,
    upstream=(),
    input_sql="SELECT coalesce(sum(hosts), 0) FROM crawl_index_files",
    loss_limits=(LossLimit("bad_hosts", (IndexOutcome.bad_host,), 0.01, "Nearly all names in an index are valid."),),
    sharded=False,
    side_tables=("files",),
)
