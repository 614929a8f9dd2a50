"""Searches the live site, from the files that its visitors read."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain

from everytab_assets.model.errors import EverytabError
from everytab_assets.operations.serve import require_site
from everytab_assets.parsing.query import Query
from everytab_assets.stages.page import read_config
from everytab_assets.storage.extras import MOST_RESULTS
from everytab_assets.storage.location import Location
from everytab_assets.storage.releases import INDEX_KEY
from everytab_assets.storage.search_reader import Entry, SearchIndex

_READS_AT_ONCE = 10


def search_site(site: Location, text: str) -> list[Entry]:
    require_site(site)
    config = read_config(site.get(INDEX_KEY) or b"")
    if not config or not config.search:
        raise EverytabError(
            f"The site at {site} has no search index. `everytab run` builds one, unless EVERYTAB_SEARCH is false."
        )
    return search(site, config.search, text)


def search(site: Location, folders: list[str], text: str) -> list[Entry]:
    """The best come first."""
    query = Query.parse(text)
    # A host can be in several indexes, though only one of its tabs is left on the wall.
    found: defaultdict[str, list[tuple[int, Entry]]] = defaultdict(list)
    for folder in folders:
        for score, entry in _matches(SearchIndex(site, folder), query):
            found[entry.host].append((score, entry))
    best = sorted(found, key=lambda host: (-max(found[host])[0], len(host), host))[:MOST_RESULTS]

    def on_the_wall(host: str) -> Entry | None:
        for _, entry in found[host]:
            with suppress(FileNotFoundError):
                if site.read(entry.bundle, entry.offset, 1) == b"{":
                    return entry
        return None

    with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
        return [entry for entry in pool.map(on_the_wall, best) if entry]


def _matches(index: SearchIndex, query: Query) -> list[tuple[int, Entry]]:
    matches: dict[str, tuple[int, Entry]] = {}
    for entry in chain.from_iterable(index.pages(query, lambda: len(matches) >= MOST_RESULTS)):
        if (score := query.score(entry.host, entry.title, entry.weight)) is not None:
            matches[entry.host] = score, entry
    return list(matches.values())
