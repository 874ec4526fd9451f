"""Search by name or alias."""

from typing import Annotated

import numpy as np
from pydantic import Field

from computekg.analysis.index.arrays import ints
from computekg.analysis.index.read_index import Index
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import Name, Page, one_of
from computekg.analysis.replies import Entity, Listing
from computekg.ontology.kinds import KINDS

Kind = Annotated[str, one_of(KINDS)]


class SearchParameters(Page):
    q: Name = Field(description="Words of a name or an alias; slips and accents are forgiven", examples=["isambard"])
    kind: Kind | None = Field(None, description="Only entities of this kind")


class Match(Entity):
    score: float = Field(description="1 for a whole name or alias; less for words, beginnings and slips")


class Matches(Listing[Match]):
    pass


def search(index: Index, params: SearchParameters) -> Matches:
    nodes, scores = index.words.search(params.q, (params.kind,) if params.kind else ())
    if not len(nodes):  # An id or an IRI need not be made of the name's words.
        nodes = ints(index.directory.matches(params.q, (params.kind,) if params.kind else ()))
        scores = np.ones(len(nodes))
    wanted = slice(None) if params.sort else slice(params.offset, params.offset + params.limit)
    items = [
        Match(**index.directory.identity(node), score=round(score, 3))
        for node, score in zip(nodes[wanted].tolist(), scores[wanted].tolist(), strict=True)
    ]
    if params.sort:
        items = page_of(items, params, Match)
    return Matches(**index.stamp(*{item.kind for item in items}), total=len(nodes), items=items)
