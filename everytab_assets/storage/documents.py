"""Small JSON files in the store, each stamped with its format."""

import json
from typing import TypeVar

from pydantic import BaseModel

from everytab_assets.model.build import STORE_FORMAT
from everytab_assets.model.errors import EverytabError, NewerFormatError
from everytab_assets.storage.location import JSON, Location


class Document(BaseModel):
    format: int = STORE_FORMAT


D = TypeVar("D", bound=Document)


def read_document(location: Location, key: str, kind: type[D]) -> D | None:
    if (raw := location.get(key)) is None:
        return None
    try:
        fields = json.loads(raw)
        if (found := int(fields["format"])) > STORE_FORMAT:
            raise NewerFormatError(f"{location}/{key}", found, STORE_FORMAT)
        return kind.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise EverytabError(f"{location}/{key} is damaged. Restore it, or delete it to have it made again.") from None


def write_document(location: Location, key: str, document: Document) -> None:
    location.put(key, document.model_dump_json(indent=1).encode(), JSON)
