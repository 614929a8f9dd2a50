"""PageRank by power iteration, with the links on disk and only a few numbers a host in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from everytab_assets.storage.scratch_arrays import Numbers, run_starts

DAMPING = 0.85
SETTLED = 1e-6
"""All ranks together move less than this in the last round."""
UNSETTLED_SHARE = 1e-3


class LinkFile:
    """Links in blocks, each sorted by target. No target is in two blocks."""

    def __init__(self, path: Path, hosts: int) -> None:
        self._path, self._blocks = path, list[tuple[int, int]]()
        self.out_degree = np.zeros(hosts, np.int32)

    def add(self, sources: Numbers, targets: Numbers) -> None:
        if not len(sources):
            return
        starts = run_starts(targets)
        np.add.at(self.out_degree, sources, np.int32(1))
        self._blocks.append((len(sources), len(starts)))
        with self._path.open("ab") as file:
            np.concatenate([sources, starts, targets[starts]]).astype(np.int32).tofile(file)

    def __iter__(self) -> Iterator[list[Numbers]]:
        """For each block: the sources, where each target's begin, and the targets."""
        offset = 0
        for links, targets in self._blocks:
            block = np.fromfile(self._path, np.int32, links + 2 * targets, offset=offset)
            offset += block.nbytes
            yield np.split(block, [links, links + targets])


@dataclass(frozen=True)
class Ranks:
    values: Numbers
    unsettled: Numbers
    rounds: int


def pagerank(links: LinkFile, most_rounds: int, round_done: Callable[[], None]) -> Ranks:
    """A host that links to none shares its rank among all."""
    hosts = len(links.out_degree)
    ranks = np.full(hosts, 1 / max(hosts, 1))
    for rounds in range(1, most_rounds + 1):
        shares = ranks / np.maximum(links.out_degree, 1)
        received = np.zeros(hosts)
        for sources, starts, targets in links:
            received[targets] = DAMPING * np.add.reduceat(shares.take(sources), starts)
        received += (1 - received.sum()) / max(hosts, 1)
        moved = np.abs(np.subtract(received, ranks, out=shares), out=shares)
        ranks = received
        round_done()
        if moved.sum() < SETTLED:
            return Ranks(ranks, np.zeros(hosts, bool), rounds)
    return Ranks(ranks, moved > UNSETTLED_SHARE * ranks, most_rounds)
