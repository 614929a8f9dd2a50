"""The commands, run in this process against a loopback web."""

import importlib

import pytest
from click.testing import CliRunner

from everytab_assets.demo import CRAWL, LoopbackWeb
from everytab_assets.model.build import Build
from everytab_assets.operations.build import build_without_dagster
from everytab_assets.operations.companions import prepare_companions
from everytab_assets.stages.framework import Options
from everytab_assets_tests.walls import environment_for, live_tabs, workspace_for


class Operator:
    def __init__(self, web, home, monkeypatch):
        self.web, self._home, self._monkeypatch, self._settings = web, home, monkeypatch, {}
        self.configure(shards=1, search=False, retry_pause_s=0)

    def configure(self, **settings):
        self._settings |= settings
        for name, value in environment_for(self.web, self._home, **self._settings).items():
            self._monkeypatch.setenv(name, value)
        self.workspace = workspace_for(self.web, self._home, **self._settings)

    def __call__(self, name, *arguments, input=None):
        """Raises the EverytabError that the command ends with."""
        module = importlib.import_module(f"everytab_assets.cli.commands.{name.replace('import', 'import_')}")
        result = CliRunner().invoke(module.command, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    def run(self, crawl=CRAWL):
        """What `everytab run` does, less Dagster's start."""
        for companion in prepare_companions(self.workspace, Build(crawl)):
            build_without_dagster(self.workspace, companion, release=False)
        return build_without_dagster(self.workspace, Build(crawl), Options(replace=True))

    def tabs(self):
        """Fails if a host is shown twice."""
        return live_tabs(self.workspace)

    def titles(self):
        return {host: tab["title"] for host, tab in self.tabs().items()}


@pytest.fixture
def web(tmp_path):
    with LoopbackWeb([], tmp_path / "web", crawl=None) as web:
        yield web


@pytest.fixture
def everytab(web, tmp_path, monkeypatch):
    return Operator(web, tmp_path / "home", monkeypatch)
