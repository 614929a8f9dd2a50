"""What a worker tells `everytab run` while it works."""

from typing import NamedTuple


class Advanced(NamedTuple):
    asset: str
    shard: int | None
    done: int
    total: int
    """0 where a stage is one query, and cannot say."""


class Noted(NamedTuple):
    """A line for the operator, among the progress."""

    text: str


class Reported(NamedTuple):
    """A result, for standard output."""

    text: str


Event = Advanced | Noted | Reported
