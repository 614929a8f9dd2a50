"""A build's losses, summed from its manifests."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from everytab_assets.model.build import COMPANION_CRAWLS, Build, is_common_crawl
from everytab_assets.model.errors import EverytabError
from everytab_assets.model.tables import HOST_TITLES, HOSTS, TAB_BUNDLES, TABLES
from everytab_assets.model.tables.table import Table
from everytab_assets.storage.builds import stored_builds
from everytab_assets.storage.location import Location
from everytab_assets.storage.partition import Manifest, Partition, Tally, partitions_of
from everytab_assets.storage.releases import read_releases

_READS_AT_ONCE = 10
_EXAMPLES = 3


@dataclass(frozen=True)
class StageLosses:
    table: Table
    manifests: list[Manifest]
    """Of the partitions that are built."""
    partitions: int

    @property
    def tally(self) -> Tally:
        outcomes, examples = Counter[str](), dict[str, list[str]]()
        for manifest in self.manifests:
            outcomes.update(manifest.tally.outcomes)
            for outcome, names in manifest.tally.examples.items():
                examples[outcome] = [*examples.get(outcome, []), *names][:_EXAMPLES]
        return Tally(input=sum(each.tally.input for each in self.manifests), outcomes=outcomes, examples=examples)

    def fact(self, name: str) -> int:
        return sum(manifest.facts[name] for manifest in self.manifests)


@dataclass(frozen=True)
class Losses:
    build: Build
    shards: int
    stages: dict[str, StageLosses]
    """Every table, built or not."""

    @classmethod
    def read(cls, store: Location, build: Build, shards: int) -> "Losses":
        partitions = {name: partitions_of(store, table, build, shards) for name, table in TABLES.items()}
        with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            manifests = {name: pool.map(Partition.manifest, each) for name, each in partitions.items()}
            stages = {
                name: StageLosses(TABLES[name], [each for each in found if each], len(partitions[name]))
                for name, found in manifests.items()
            }
        return cls(build, shards, stages)

    @property
    def built(self) -> list[StageLosses]:
        return [stage for stage in self.stages.values() if stage.manifests]

    def funnel(self) -> dict[str, int]:
        """From every distinct host in the index to tabs with title and icon, as far as it is built."""
        hosts, pages, tabs = (self.stages[table.name] for table in (HOSTS, HOST_TITLES, TAB_BUNDLES))
        steps = [
            (hosts, "Hosts in the sample" if self.build.sample else "Hosts in the index", hosts.tally.input),
            (hosts, "With a home page", hosts.tally.kept + hosts.tally.outcomes.get("blocked", 0)),
            (pages, "Read, and willing to be shown", pages.tally.kept),
            (tabs, "Tabs", tabs.tally.kept),
            (tabs, "With a title", tabs.fact("with_title")),
            (tabs, "With title and icon", tabs.fact("with_both")),
        ]
        return {label: count for stage, label, count in steps if stage.manifests}

    def as_json(self) -> dict[str, Any]:
        return {
            "crawl": self.build.crawl,
            "sample": self.build.sample and str(self.build.sample),
            "stages": [
                {
                    "asset": stage.table.name,
                    "input": (tally := stage.tally).input,
                    "kept": tally.kept,
                    "lost": tally.lost,
                }
                for stage in self.built
            ],
        }


def last_run(store: Location, crawl: str | None = None, scope: str | None = None) -> tuple[Build, int]:
    """The build that ran last, and its shards. Sites that were only built to join another crawl come after all."""
    found = [pair for pair in stored_builds(store, crawl).items() if scope in (None, pair[0].scope)]
    if not found:
        what = " ".join(filter(None, (crawl, scope and f"({scope})")))
        raise EverytabError(
            f"Nothing has been built {f'for {what} ' if what else ''}in {store}. Start with `everytab run`."
        )
    live = [release.build for release in read_releases(store).history[:1]]
    build, record = min(found, key=lambda pair: pair[0].crawl in COMPANION_CRAWLS and pair[0].path not in live)
    return build, record.shards


def previous_build(store: Location, build: Build) -> tuple[Build, int] | None:
    """The crawl before this one: at the same size where there is one, else in full."""
    earlier = {
        other: record
        for other, record in stored_builds(store).items()
        if other.crawl != build.crawl
        and other.crawl not in COMPANION_CRAWLS
        and not (is_common_crawl(other.crawl) and is_common_crawl(build.crawl) and other.crawl > build.crawl)
    }
    if not earlier:
        return None
    best = max(
        earlier,
        key=lambda other: (is_common_crawl(other.crawl), other.crawl, other.sample == build.sample, not other.sample),
    )
    return best, earlier[best].shards
