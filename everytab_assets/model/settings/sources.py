"""Registered and discovered sites."""

from pydantic import BaseModel


class SourcesSettings(BaseModel):
    pass
