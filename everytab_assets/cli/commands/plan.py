import sys

import click

FINISHED = 3


@click.command("plan")
@click.option("--crawl", default="latest", show_default=True, metavar="latest|ID")
@click.option("--sample", metavar="N|P%")
@click.option("--if-new", is_flag=True, help=f"Exit with {FINISHED} if the build has been released before.")
def command(crawl: str, sample: str | None, if_new: bool) -> None:
    """Register a crawl with Dagster, and list the runs that build it.

    Each line is what one `dagster asset materialize` needs: a step number, --select, --partition and --config-json.
    Runs with the same step number may go side by side. scripts/build-site follows this list.
    """
    import itertools
    import json

    import dagster as dg

    from everytab_assets.model.build import Build, Sample
    from everytab_assets.model.phases import ASSETS, phases
    from everytab_assets.net.source import resolve_crawl
    from everytab_assets.operations.companions import prepare_companions
    from everytab_assets.operations.plan import announce, is_finished
    from everytab_assets.orchestration.instance import prepare_home
    from everytab_assets.orchestration.killed_runs import clear_killed_runs
    from everytab_assets.orchestration.partitions import partition_key, register_crawl
    from everytab_assets.storage.builds import shard_count
    from everytab_assets.storage.workspace import Workspace

    workspace = Workspace.from_environment()
    settings, build = workspace.settings, Build(resolve_crawl(workspace, crawl), Sample.parse(sample))
    if if_new and is_finished(workspace, build):
        click.echo(f"{build} has been released already.", err=True)
        sys.exit(FINISHED)
    builds, steps = [*prepare_companions(workspace, build), build], itertools.count(1)
    click.echo(announce(workspace, build, shard_count(workspace.store, build, settings), ASSETS, False), err=True)
    prepare_home(settings)
    with dg.DagsterInstance.get() as instance:
        clear_killed_runs(instance)
        for each in builds:
            register_crawl(instance, each.crawl)
    for each in builds:
        config = json.dumps(
            {"resources": {"everytab": {"config": {"sample": str(each.sample or "")}}}}, separators=(",", ":")
        )
        for phase, step in zip(phases(settings, release=each is build), steps, strict=False):
            for shard in range(shard_count(workspace.store, each, settings)) if phase.sharded else [None]:
                click.echo(f"{step} {','.join(phase.assets)} {partition_key(each.crawl, shard)} {config}")
