import json

import click


@click.command("status", short_help="Show what is live and what is running.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool) -> None:
    """Show what is live, what is running, and the builds and releases.

    It reads only the store and the site, so it works from any machine that shares them.
    """
    from everytab_assets.reporting.status import read_status, status_text
    from everytab_assets.storage.workspace import Workspace

    status = read_status(Workspace.from_environment())
    click.echo(json.dumps(status, indent=2) if as_json else status_text(status))
