"""Manners and guards toward the live web."""

from pydantic import BaseModel


class NetworkSettings(BaseModel):
    pass
