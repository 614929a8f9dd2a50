"""Takes a plan's steps in order, each as Dagster runs: side by side in worker processes, or in this one."""

import gc
import importlib
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Self

from everytab_assets.engine.faults import naming_our_faults
from everytab_assets.model.events import Listener, Noted, RunEnded, ShardsDone
from everytab_assets.model.settings import Settings
from everytab_assets.operations.plan import Step
from everytab_assets.operations.pool import Pool
from everytab_assets.orchestration.instance import write_home
from everytab_assets.orchestration.runs import RunSpec, runs_of

_parent: list[Listener] = []
"""In a worker: the way to its parent."""


class Driver:
    """`width` is the most runs that will go at once. Workers start at once, and import Dagster meanwhile."""

    def __init__(self, settings: Settings, hear: Listener, width: int) -> None:
        self._hear, self._stack, self._pool = hear, ExitStack(), None
        with naming_our_faults():
            self._home = write_home(settings)
        if (workers := min(settings.shards_at_once, width)) > 1:
            self._pool = self._stack.enter_context(Pool(workers, _start_worker, hear))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def take(self, steps: Sequence[Step]) -> None:
        for before, step in zip([None, *steps], steps, strict=False):
            if step.build != steps[-1].build and (not before or before.build != step.build):
                self._hear(Noted(f"Bringing the tabs of {step.build} up to date"))
            self.launch(runs_of(step))

    def launch(self, runs: Sequence[RunSpec]) -> None:
        """Raises the first failure."""
        ended = count(1)

        def on_end(run: RunSpec) -> None:
            self._hear(RunEnded(run.shard))
            if run.shard is not None:
                self._hear(ShardsDone(next(ended), len(runs)))

        if runs and runs[0].shard is not None:
            self._hear(ShardsDone(0, len(runs)))
        if self._pool:
            self._pool.run(partial(_launch, self._home, None), runs, on_end)
            return
        for run in runs:
            _launch(self._home, self._hear, run)
            on_end(run)


def width_of(steps: Sequence[Step]) -> int:
    return max((len(step.shards) for step in steps), default=1)


@cache
def _load_definitions() -> None:
    gc.disable()  # what is imported lives for ever, so collecting it is wasted time
    try:
        importlib.import_module("everytab_assets.definitions")
        gc.freeze()
    finally:
        gc.enable()


def _start_worker(send: Listener) -> None:
    _load_definitions()
    _parent.append(send)


def _launch(home: Path, hear: Listener | None, run: RunSpec) -> None:
    with naming_our_faults(home=home):
        _load_definitions()
        from everytab_assets.orchestration.launching import instance_at, launch
        from everytab_assets.orchestration.telling import heard_by

        with heard_by(hear or _parent[0]):
            launch(instance_at(home), run)
