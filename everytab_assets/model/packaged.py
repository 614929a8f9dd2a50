"""Finds the files that live at the top of the checkout and inside the package of a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def packaged(relative: str) -> Path:
    """The path of `frontend/src` or `infra/unbound`, or of a file in them."""
    in_checkout = (_PACKAGE.parent / "workspace.yaml").is_file()
    return (_PACKAGE.parent if in_checkout else _PACKAGE / "_packaged") / relative
