"""A run's progress on stderr: bars on a terminal, plain lines anywhere else."""

import sys
import time
from dataclasses import dataclass, field
from typing import Self

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn

from everytab_assets.model.build import shard_key
from everytab_assets.model.events import Advanced, Event, Noted
from everytab_assets.model.text import human_duration, printable

_PLAIN_EVERY_S = 10


@dataclass
class _Stage:
    asset: str
    total: int
    done_before: int
    began: float = field(default_factory=time.monotonic)

    def status(self, done: int) -> str:
        if not self.total:
            return ""
        text, rate = f"{done:,} of {self.total:,}", (done - self.done_before) / (time.monotonic() - self.began + 1e-9)
        if not rate or done >= self.total:
            return text
        pace = f"{rate:,.0f}/s" if rate >= 1 else f"{human_duration(1 / rate)} each"
        return f"{text}, {pace}, {human_duration((self.total - done) / rate)} left"


class Display:
    def __init__(self) -> None:
        columns = TextColumn("{task.description:<22}"), BarColumn(), TextColumn("{task.fields[status]}")
        self._bars = (
            Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            if sys.stderr.isatty()
            else None
        )
        self._tasks: dict[str, TaskID] = {}
        self._stages: dict[str, _Stage] = {}
        self._printed_at: dict[str, float] = {}
        self._last_note, self._shards_done = "", 0
        self.reports: list[str] = []

    def __enter__(self) -> Self:
        if self._bars:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()

    def say(self, text: str) -> None:
        if self._bars:
            self._bars.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
        else:
            click.echo(text, err=True)

    def hear(self, event: Event) -> None:
        if isinstance(event, Advanced):
            self._advance(event)
        elif not isinstance(event, Noted):
            self.reports.append(event.text)
        elif event.text != self._last_note:
            self._last_note = event.text
            self.say(printable(event.text, 1000))

    def begin_shards(self, count: int) -> None:
        self._shards_done, self._stages["shards"] = 0, _Stage("shards", count, 0)
        self._show("shards", "shards", 0, is_due=False)

    def end_run(self, shard: int | None) -> None:
        self._drop(_line(shard))
        if shard is not None:
            self._shards_done += 1
            self._show("shards", "shards", self._shards_done, is_due=True)
            if self._shards_done == self._stages["shards"].total:
                self._drop("shards")

    def _advance(self, event: Advanced) -> None:
        line, now = _line(event.shard), time.monotonic()
        stage = self._stages.get(line)
        if is_new := (stage is None or stage.asset != event.asset):
            self._printed_at[line] = now
        if is_new or (stage and stage.total != event.total):
            self._stages[line] = _Stage(event.asset, event.total, event.done)
        is_due = (is_new and event.shard is None) or now - self._printed_at[line] >= _PLAIN_EVERY_S
        self._show(line, f"{line} {event.asset}".strip(), event.done, is_due)

    def _show(self, line: str, label: str, done: int, is_due: bool) -> None:
        stage = self._stages[line]
        status = stage.status(done)
        if self._bars:
            if line not in self._tasks:
                self._tasks[line] = self._bars.add_task(label, total=None, status=status)
            self._bars.update(
                self._tasks[line], description=label, completed=done, total=stage.total or 1, status=status
            )
        elif is_due:
            self._printed_at[line] = time.monotonic()
            self.say(f"{label}: {status or 'started'}")

    def _drop(self, line: str) -> None:
        self._stages.pop(line, None)
        if self._bars and line in self._tasks:
            self._bars.remove_task(self._tasks.pop(line))


def _line(shard: int | None) -> str:
    return "" if shard is None else shard_key(shard)
