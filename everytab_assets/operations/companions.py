"""Gets registered and discovered sites ready to join a build."""

from everytab_assets.model.build import Build
from everytab_assets.storage.workspace import Workspace


def prepare_companions(workspace: Workspace, build: Build) -> list[Build]:
    """Fetches the registered sites that are new or due. Gives the builds to materialize before `build` is released."""
    return []
