"""Links, ranks and search."""

from pydantic import BaseModel, Field


class SearchSettings(BaseModel):
    search: bool = Field(True, description="Build links, ranks, the graph and the search index.")
    most_links: int = Field(100, ge=0, description="The most linked hosts kept from one home page.")
