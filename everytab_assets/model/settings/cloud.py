"""AWS and many machines."""

from pydantic import BaseModel


class CloudSettings(BaseModel):
    pass
