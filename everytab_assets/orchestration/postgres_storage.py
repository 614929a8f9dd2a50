"""dagster-postgres's storages, given their URL from the environment so that no file holds the password."""

from typing import Any

from dagster_postgres import PostgresEventLogStorage, PostgresRunStorage, PostgresScheduleStorage

from everytab_assets.model.errors import EverytabError
from everytab_assets.model.settings import Settings
from everytab_assets.storage.postgres.connection import connect, plain_url


class _FromEnvironment:
    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Any:
        settings = Settings.from_environment()
        if not settings.database_url:
            raise EverytabError("Dagster's storage is in Postgres, but EVERYTAB_DATABASE_URL is not set.")
        with connect(settings):  # says what is wrong at once, and without the password
            pass
        url = f"postgresql+psycopg2://{plain_url(settings)}"
        return super().from_config_value(inst_data, {"postgres_url": url})  # type: ignore[misc]


class Runs(_FromEnvironment, PostgresRunStorage):
    pass


class Events(_FromEnvironment, PostgresEventLogStorage):
    pass


class Schedules(_FromEnvironment, PostgresScheduleStorage):
    pass
