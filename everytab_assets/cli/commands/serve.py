from contextlib import suppress

import click


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
def command(port: int) -> None:
    """Serve the site on loopback."""
    from everytab_assets.operations.serve import SiteServer, require_site
    from everytab_assets.storage.workspace import Workspace

    site = Workspace.from_environment().site
    require_site(site)
    with SiteServer(site, port) as server, suppress(KeyboardInterrupt):
        click.echo(f"Serving {site} at {server.url} (Ctrl-C stops it)")
        server.serve_forever()
