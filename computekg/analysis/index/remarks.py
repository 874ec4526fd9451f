"""What is said about single statements: a user's grounds, who overruled one, and what a sum is made of."""

from typing import NamedTuple

from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.sources import DERIVED
from computekg.rdf.literals import text_of
from computekg.rdf.terms import CKG, DERIVED_GRAPH, source_name
from computekg.rdf.triples import Term
from computekg.store.record import Tier

ANY_SOURCE = ""


class Remark(NamedTuple):
    source_url: str | None = None
    note: str | None = None
    overruled_by: str | None = None
    parts_counted: int | None = None
    parts_lacking: int | None = None


Remarks = dict[tuple[str, Term, str], Remark]
"""By property, value and source. The build's remarks hold for the statement in any source."""


@kept
def remarks(index: Index) -> dict[int, Remarks]:
    users = {source.name: source.iri for source in index.sources.by_name.values() if source.tier == Tier.USER}
    texts: dict[tuple[int, str, Term, str], dict[str, list[str]]] = {}
    for source, graph in (users | {DERIVED: DERIVED_GRAPH}).items() if users else ():
        own = (CKG.overruledBy, CKG.partsCounted, CKG.partsLacking) if source == DERIVED else ()
        for aspect in (CKG.sourceLink, CKG.rowNote, *own):
            pattern = f"?r <{aspect}> ?text . ?r rdf:subject ?s . ?r rdf:predicate ?p . ?r rdf:object ?o"
            for subject, predicate, value, text in index.snapshot.select(
                f"SELECT ?s ?p ?o ?text {{ GRAPH <{graph}> {{ {pattern} }} }}"
            ):
                if (node := index.directory.entity(subject)) is not None and value is not None:
                    key = node, text_of(predicate), value, ANY_SOURCE if source == DERIVED else source
                    texts.setdefault(key, {}).setdefault(aspect, []).append(text_of(text))
    found: dict[int, Remarks] = {}
    for (node, predicate_iri, term, name), aspects in texts.items():
        found.setdefault(node, {})[predicate_iri, term, name] = remark_of(aspects)
    return found


def remark_of(aspects: dict[str, list[str]]) -> Remark:
    counted, lacking = (int(aspects[p][0]) if p in aspects else None for p in (CKG.partsCounted, CKG.partsLacking))
    note = "; ".join(sorted(set(aspects.get(CKG.rowNote, ()))))
    if counted is not None:
        note = f"The sum of {counted:,} of its parts" + (f", without {lacking:,} that state none" if lacking else "")
    return Remark(
        min(aspects.get(CKG.sourceLink, ()), default=None),
        note or None,
        source_name(min(aspects.get(CKG.overruledBy, ()), default="")),
        counted,
        lacking,
    )


@kept
def groups_in_words(index: Index) -> dict[Term | None, str]:
    """Each redundancy group, as in `2 of CDU 1; CDU 2; CDU 3`."""
    members: dict[tuple[Term | None, str], list[str]] = {}
    for group, needed, member in index.snapshot.select("SELECT ?g ?k ?m { ?g ckg:needed ?k ; ckg:member ?m }"):
        name = index.directory.names[index.directory.node(text_of(member))]
        members.setdefault((group, text_of(needed)), []).append(name)
    return {group: f"{needed} of {'; '.join(sorted(names))}" for (group, needed), names in members.items()}
