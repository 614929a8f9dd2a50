"""A partition is a crawl, or a crawl and a shard, as in `CC-MAIN-2026-47|003`."""

import dagster as dg

from everytab_assets.model.build import shard_key

CRAWLS = dg.DynamicPartitionsDefinition(name="crawl")


def sharded_partitions(shards: int) -> dg.MultiPartitionsDefinition:
    keys = dg.StaticPartitionsDefinition([shard_key(shard) for shard in range(shards)])
    return dg.MultiPartitionsDefinition({"crawl": CRAWLS, "shard": keys})


def partition_key(crawl: str, shard: int | None) -> str:
    return crawl if shard is None else dg.MultiPartitionKey({"crawl": crawl, "shard": shard_key(shard)})


def split_key(key: str) -> tuple[str, int | None]:
    crawl, _, shard = key.partition("|")
    return crawl, int(shard) if shard else None


def register_crawl(instance: dg.DagsterInstance, crawl: str) -> None:
    instance.add_dynamic_partitions("crawl", [crawl])
