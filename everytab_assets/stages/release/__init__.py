"""Switches the site to a build, in one step."""

from everytab_assets.stages.release.publishing import Published, publish
from everytab_assets.stages.release.switch import live_config, release_lock, switch_to

__all__ = ["Published", "live_config", "publish", "release_lock", "switch_to"]
