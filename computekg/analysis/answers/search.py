"""Search by name or alias."""

import re
from typing import Annotated

import numpy as np
from pydantic import Field

from computekg.analysis.glossary import terms_like
from computekg.analysis.index.arrays import Floats, Ints, ints
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.words import words_of
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import Name, Page, one_of
from computekg.analysis.prominence import prominence, summary
from computekg.analysis.replies import LATER, Entity, Listing, Shape
from computekg.ontology.kinds import KINDS

Kind = Annotated[str, one_of(KINDS)]

_MOST_TERMS = 8
_WORD_LEFT_OUT = "No name has all of these words. The matches have all but one."
_VERSION = re.compile(r"[a-zA-Z][ -]?[0-9]\b")
_MOST_REREAD, _APART = 200, 0.06


class SearchParameters(Page):
    q: Name = Field(description="Words of a name or an alias; slips and accents are forgiven", examples=["isambard"])
    kind: Kind | None = Field(None, description="Only entities of this kind")


class Match(Entity):
    score: float = Field(description="1 for a whole name or alias; less for words, beginnings and slips")
    summary: Annotated[str | None, LATER] = Field(description="Its standing, owner, place and size, to choose it by")


class TermMatch(Shape):
    name: str = Field(examples=["ckg:Cluster"])
    iri: str
    label: str
    type: str = Field(examples=["class"])
    definition: str | None


class Matches(Listing[Match]):
    terms: list[TermMatch] = Field(description="The nearest classes and properties, unless a kind is given")
    note: str | None = Field(description="Says so if a word was left out")


def search(index: Index, params: SearchParameters) -> Matches:
    kinds = (params.kind,) if params.kind else ()
    nodes, scores = index.words.search(params.q, kinds)
    if not len(nodes):  # An id or an IRI need not be made of the name's words.
        nodes = ints(index.directory.matches(params.q, kinds))
        scores = np.ones(len(nodes))
    note, plainer = None, index.words.search_without_generic_words(params.q, kinds, scores.max(initial=0))
    if len(plainer[0]):
        (nodes, scores), note = plainer, _WORD_LEFT_OUT
    elif not len(nodes):
        nodes, scores = index.words.search_without_a_word(params.q, kinds)
        note = _WORD_LEFT_OUT if len(nodes) else None
    scores = _with_versions_first(index, params.q, nodes, scores)
    best = _best_first(index, nodes, scores, len(nodes) if params.sort else params.offset + params.limit)
    best = best if params.sort else best[params.offset :]
    items = [
        Match(**index.directory.identity(node), score=round(score, 3), summary=summary(index, node) or None)
        for node, score in zip(nodes[best].tolist(), scores[best].tolist(), strict=True)
    ]
    if params.sort:
        items = page_of(items, params, Match)
    terms = [] if kinds else terms_like(index, params.q)[:_MOST_TERMS]
    return Matches(
        **index.stamp(*{item.kind for item in items}),
        total=len(nodes),
        items=items,
        terms=[TermMatch(**{name: getattr(term, name) for name in TermMatch.model_fields}) for term in terms],
        note=note,
    )


def _with_versions_first(index: Index, text: str, nodes: Ints, scores: Floats) -> Floats:
    """GPT-5.4 has the words of "GPT 4" as GPT-4 Turbo does, but not side by side."""
    if len(nodes) > _MOST_REREAD or not _VERSION.search(text):
        return scores
    wanted, names = "".join(words_of(text)), index.directory.names
    apart = np.array([wanted not in "".join(words_of(names[node])) for node in nodes.tolist()], np.bool_)
    return np.where(apart & (scores < 1), scores - _APART, scores)


def _best_first(index: Index, nodes: Ints, scores: Floats, most: int) -> Ints:
    """The positions of the best matches. Of equal ones, the more prominent comes first."""
    keys = prominence(index)[nodes] - np.rint(scores * 1000) * index.directory.size
    few = np.argpartition(keys, most)[:most] if most < len(keys) else np.arange(len(keys))
    best: Ints = few[keys[few].argsort()]
    return best
