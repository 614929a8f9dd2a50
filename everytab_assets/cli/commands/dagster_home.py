import click


@click.command("dagster-home")
def command() -> None:
    """Write dagster.yaml, and print the folder for DAGSTER_HOME.

    As in: export DAGSTER_HOME=$(everytab dagster-home)
    """
    from everytab_assets.model.settings import Settings
    from everytab_assets.orchestration.instance import prepare_home

    click.echo(prepare_home(Settings.from_environment()))
