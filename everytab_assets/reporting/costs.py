"""Turns a crawl's hours and bytes into a month's bill, line by line. No free tier is counted but CloudFront's."""

from dataclasses import dataclass

from everytab_assets.model import prices

GB = 1e9
"""AWS bills by the larger 2**30, so this errs on the dear side."""
VISITS = (10_000, 1_000_000, 10_000_000)

WAKES_A_MONTH, DAYS_A_MONTH = 5, 31
IDLE_WAKE_HOURS = 0.5
"""Booting, RDS's start, finding nothing new, and stopping. Some thousands of registered sites fit in it too."""
STORED_CRAWLS = 3
"""The two that `everytab prune` keeps, and the one being built as if it took all month."""
SENT_PER_REQUEST = 1500
"""Bytes to the live web: a share of the TLS handshake, the request, acknowledgements and DNS."""
BUNDLES_PER_VISIT, OTHER_REQUESTS_PER_VISIT, OTHER_BYTES_PER_VISIT = 2, 4, 200_000
"""The others are the page and a search."""


@dataclass(frozen=True)
class CrawlSize:
    """What one full crawl takes on infra/'s machine."""

    hosts: float
    hours: float
    web_requests: float
    store_bytes: float
    site_bytes: float
    writes: float
    """Objects put in S3."""
    disk_bytes: float
    """With the store and the site in S3."""
    sent_bundle_bytes: float
    """One bundle, compressed."""


TYPICAL_CRAWL = CrawlSize(
    hosts=30e6,
    hours=36,
    web_requests=90e6,
    store_bytes=270 * GB,
    site_bytes=70 * GB,
    writes=200_000,
    disk_bytes=100 * GB,
    sent_bundle_bytes=700_000,
)
"""Assumptions, for use until there is a sample. docs/costs.md gives their reasons."""


@dataclass(frozen=True)
class Line:
    item: str
    amount: float
    unit: str
    price: float

    @property
    def dollars(self) -> float:
        return self.amount * self.price


def total(lines: list[Line]) -> float:
    return sum(line.dollars for line in lines)


def crawl_lines(crawl: CrawlSize) -> list[Line]:
    """What building it once costs."""
    return [
        Line(f"Machine ({prices.MACHINE_TYPE}), building", crawl.hours, "h", prices.MACHINE_HOUR),
        Line(f"RDS ({prices.DATABASE_TYPE}), building", crawl.hours, "h", prices.DATABASE_HOUR),
        Line("Public address, building", crawl.hours, "h", prices.ADDRESS_HOUR),
        Line("Traffic out to sites", crawl.web_requests * SENT_PER_REQUEST / GB, "GB", prices.OUTBOUND_GB),
        Line("S3 writes", crawl.writes / 1000, "thousand", prices.S3_THOUSAND_WRITES),
    ]


def standby_lines() -> list[Line]:
    """What having scanning on costs in a month, whether or not there is a crawl."""
    return [
        _wakes("Weekly wakes", WAKES_A_MONTH),
        Line("Machine's disk, also asleep", prices.MACHINE_DISK_GB, "GB", prices.DISK_GB_MONTH),
        Line("RDS's disk, also asleep", prices.DATABASE_DISK_GB, "GB", prices.DATABASE_GB_MONTH),
    ]


def storage_lines(crawl: CrawlSize, crawls: int = STORED_CRAWLS) -> list[Line]:
    sizes = {"Store (tables, icons)": crawl.store_bytes, "Site (bundles, search, graph)": crawl.site_bytes}
    return [
        Line(f"{name}, {crawls} crawls", crawls * size / GB, "GB", prices.S3_GB_MONTH) for name, size in sizes.items()
    ]


def visit_lines(crawl: CrawlSize, visits: int) -> list[Line]:
    requests = visits * (BUNDLES_PER_VISIT + OTHER_REQUESTS_PER_VISIT)
    left = visits * (BUNDLES_PER_VISIT * crawl.sent_bundle_bytes + OTHER_BYTES_PER_VISIT) / GB
    lines = []
    for size, price in prices.CLOUDFRONT_GB_TIERS:
        if left > 0:
            lines.append(Line("CloudFront traffic", min(left, size), "GB", price))
            left -= size
    if (billed := requests - prices.CLOUDFRONT_FREE_REQUESTS) > 0:
        lines.append(Line("CloudFront requests", billed / 1000, "thousand", prices.CLOUDFRONT_THOUSAND_REQUESTS))
    # Each visitor draws other bundles, so no hit in CloudFront's cache is counted on.
    return [*lines, Line("S3 reads for visitors", requests / 1000, "thousand", prices.S3_THOUSAND_READS)]


def month_lines(crawl: CrawlSize, visits: int = VISITS[0]) -> list[Line]:
    """Any month from the third on, with scanning on and one new crawl."""
    return [*crawl_lines(crawl), *standby_lines(), *storage_lines(crawl), *visit_lines(crawl, visits)]


def hosting_lines(crawl: CrawlSize, visits: int) -> list[Line]:
    """A month with scanning off."""
    return [*storage_lines(crawl, STORED_CRAWLS - 1), *visit_lines(crawl, visits)]


def optional_lines() -> list[Line]:
    return [
        _wakes("`daily_refresh`: the other days' wakes", DAYS_A_MONTH - WAKES_A_MONTH),
        Line("`domain`: its Route 53 zone", 1, "zone", prices.DOMAIN_ZONE_MONTH),
    ]


def _wakes(item: str, count: int) -> Line:
    return Line(item, count * IDLE_WAKE_HOURS, "h", prices.MACHINE_HOUR + prices.DATABASE_HOUR + prices.ADDRESS_HOUR)
