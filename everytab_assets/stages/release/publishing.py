"""Makes a build the live site, if it is whole and passes the guards."""

from dataclasses import dataclass
from datetime import UTC, datetime

from everytab_assets.model.build import COMPANION_CRAWLS
from everytab_assets.model.errors import EverytabError
from everytab_assets.model.page_config import Folder, PageConfig
from everytab_assets.model.tables import SITE, TAB_BUNDLES
from everytab_assets.reporting.losses import Losses
from everytab_assets.stages.framework import Job
from everytab_assets.stages.framework.runner import naming_our_faults
from everytab_assets.stages.page import read_config, render_page
from everytab_assets.stages.release.companions import with_companions
from everytab_assets.stages.release.extras import published_extras
from everytab_assets.stages.release.guards import objection, require_whole
from everytab_assets.stages.release.switch import release_lock, switch_to
from everytab_assets.stages.release.withdrawal import apply_takedowns
from everytab_assets.storage.releases import INDEX_KEY, read_releases

_HOW_TO_REPLACE = "The site is as it was; `--replace` releases this build all the same."


@dataclass(frozen=True)
class Published:
    config: PageConfig
    losses: Losses
    is_live: bool
    message: str


def publish(job: Job) -> Published:
    """Changes nothing where the site is already this. A sample steps aside for a full site; other refusals raise."""
    workspace, build, site = job.workspace, job.build, job.workspace.site
    with naming_our_faults(), release_lock(workspace):
        losses = Losses.read(job.store, build, job.shards)
        require_whole(job, losses)
        own, page = own_config(job, losses), site.get(INDEX_KEY)
        live = read_config(page) if page else None
        same_wall = live is not None and _shows(live, own)
        if not job.options.replace and not same_wall:
            if page and not live:
                raise EverytabError(f"{site}/{INDEX_KEY} is not EveryTab's. {_HOW_TO_REPLACE}")
            if build.sample and live and not live.sample and live.crawl not in COMPANION_CRAWLS:
                return Published(own, losses, False, f"A sample does not replace a full crawl. {_HOW_TO_REPLACE}")
            if reason := objection(job, losses, own, live):
                raise EverytabError(f"{build} was not released: {reason}. {_HOW_TO_REPLACE}")
        config = apply_takedowns(workspace, with_companions(job, own))
        newest = next(iter(read_releases(job.store).history), None)
        if (
            live
            and newest
            and newest.config == live
            and page == render_page(config.model_copy(update={"built": live.built}))
        ):
            return Published(live, losses, True, f"{site} already shows these {live.tabs:,} tabs.")
        amend = newest is not None and newest.site == site.address and _shows(newest.config, own)
        switch_to(workspace, build.path, config, amend)
        return Published(config, losses, True, f"Released {config.tabs:,} tabs to {site}.")


def own_config(job: Job, losses: Losses) -> PageConfig:
    tabs, uploads = losses.stages[TAB_BUNDLES.name], losses.stages[SITE.name]
    extras = published_extras(job)
    return PageConfig(
        crawl=job.build.crawl,
        sample=str(job.build.sample) if job.build.sample else None,
        built=datetime.now(UTC).date().isoformat(),
        tabs=tabs.tally.kept,
        icons=tabs.fact("with_icon"),
        contact=job.settings.contact,
        folders=[
            Folder(path=upload.facts["folder"], bundles=upload.tally.kept, tabs=bundled.tally.kept)
            for bundled, upload in zip(tabs.manifests, uploads.manifests, strict=True)
            if upload.tally.kept
        ],
        search=extras.search,
        graph=extras.graph,
    )


def _shows(released: PageConfig, own: PageConfig) -> bool:
    """Whether a release is this very wall, whatever has joined it since."""
    paths = {folder.path for folder in own.folders}
    return (
        (released.crawl, released.sample) == (own.crawl, own.sample)
        and bool(paths)
        and paths <= {folder.path for folder in released.folders}
    )
