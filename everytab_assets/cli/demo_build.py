"""Builds the demo's wall, for `everytab demo` and `everytab ui --demo`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

FOLDER, SITES = Path(".everytab-demo"), 3000
_SHARDS = 2  # a bundle must fill a screen, so that a first visit takes one


@contextmanager
def built_demo(folder: Path = FOLDER, sites: int = SITES) -> Iterator[None]:
    """While the block lasts the invented web is alive. The environment's own settings give way to the demo's."""
    from everytab_assets.cli.running import run_build
    from everytab_assets.demo.setting import DEMO_CRAWL, demo_world
    from everytab_assets.engine import Options
    from everytab_assets.model.settings import Settings

    click.echo(f"Inventing {sites:,} sites, and a web for them on 127.0.0.1.", err=True)
    with demo_world(folder.absolute(), sites) as environment:
        for name in list(os.environ):
            if name.startswith(("EVERYTAB_", "DAGSTER_")) or name.lower().endswith("_proxy"):
                del os.environ[name]
        os.environ.update(environment, EVERYTAB_SHARDS=str(_SHARDS))
        run_build(Settings.from_environment(), DEMO_CRAWL, None, (), Options(replace=True))
        yield
