"""Fetches registered sites now, and puts what changed on the live wall."""

from everytab_assets.model.build import OWN_CRAWL
from everytab_assets.model.errors import EverytabError
from everytab_assets.model.tables.fetch_outcome import FetchOutcome
from everytab_assets.model.text import printable
from everytab_assets.operations.companions import update_live_site
from everytab_assets.operations.home_pages import Note
from everytab_assets.operations.registered.fetching import describe_counts, fetch_due, fetch_sites
from everytab_assets.operations.registered.requests import ask_refresh, find_site
from everytab_assets.storage.registry import has_registry
from everytab_assets.storage.workspace import Workspace


def refresh_site(workspace: Workspace, typed: str, note: Note) -> str:
    """Raises if the site gave no page, once the wall has been brought up to date with that."""
    site = ask_refresh(workspace, typed)
    counts = fetch_sites(workspace, [site], note)
    published, now = update_live_site(workspace, OWN_CRAWL, note), find_site(workspace, site.host)
    if now.outcome and now.outcome != FetchOutcome.ok:
        cause = f"{now.outcome}, {printable(now.detail)}" if now.detail else now.outcome
        kept = " Its last good page is kept for now." if now.fingerprint else ""
        raise EverytabError(f"{site.host} gave no home page ({cause}). {FetchOutcome(now.outcome).meaning}{kept}")
    return f"{site.host}: {', '.join(counts)}. {published}"


def refresh_due(workspace: Workspace, note: Note, *, spread: bool = False) -> str:
    """The wall is looked at even if nothing changed now: the run before may have been cut off after its fetches."""
    if not has_registry(workspace.store):
        return "No site is registered."
    counts = fetch_due(workspace, note, spread=spread)
    fetched = f"Fetched {counts.total():,}: {describe_counts(counts)}." if counts else "No site is due."
    return f"{fetched} {update_live_site(workspace, OWN_CRAWL, note)}"
