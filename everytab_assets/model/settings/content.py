"""Limits on pages and images."""

from pydantic import BaseModel


class ContentSettings(BaseModel):
    pass
