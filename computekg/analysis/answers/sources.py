"""The sources, with their editions, licences and credits."""

from typing import Annotated

from pydantic import Field

from computekg.analysis.index.read_index import Index
from computekg.analysis.index.sources import Source
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import AnyCase, Page
from computekg.analysis.replies import Listing
from computekg.store.record import Tier


class SourceParameters(Page):
    tier: Annotated[Tier, AnyCase] | None = Field(None, description="Who stands behind it", examples=["public"])


class SourceList(Listing[Source]):
    pass


def sources(index: Index, params: SourceParameters) -> SourceList:
    items = [source for source in index.sources.by_name.values() if params.tier in (None, source.tier)]
    credited = index.stamp(sources=(source.name for source in items))
    return SourceList(**credited, total=len(items), items=page_of(items, params, Source))
