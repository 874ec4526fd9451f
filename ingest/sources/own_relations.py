"""A user's table of links, in the ontology's relations."""

from difflib import get_close_matches
from functools import cache
from itertools import product
from typing import NamedTuple

from computekg.ingest.readers.columns import name, parsed, required
from computekg.ingest.readers.grid import CellError, quoted
from computekg.ingest.readers.headers import key_of
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Sheet
from computekg.ingest.sources.name_lists import split_own_names
from computekg.ingest.sources.own_facilities import known_country
from computekg.ingest.statements import TableWriter, name_iri
from computekg.ontology.documents import ontology_triples
from computekg.ontology.kinds import ANY_KIND, KINDS
from computekg.rdf.terms import CKG, INFRA, OWL, RDF, RDFS, compact, local_name
from computekg.rdf.triples import Graph


class Relation(NamedTuple):
    predicate: str
    subject_kind: str
    object_kind: str
    is_reversed: bool = False
    """The row's `to` is the statement's subject."""


_USUAL_WORDS = {
    INFRA.dependsOn: ("depends", "depends upon", "dependency", "dependent on", "relies on"),
    INFRA.requires: ("needs", "require"),
    INFRA.hasPart: ("contains", "includes"),
    CKG.ownedBy: ("owner",),
    CKG.usedBy: ("user",),
    CKG.hostedAt: ("hosted in", "hosted by"),
    CKG.suppliedBy: ("supplier",),
    CKG.designedBy: ("designer", "vendor"),
    CKG.fabricatedBy: ("foundry", "fabbed by"),
    CKG.memoryBy: ("memory maker", "memory from"),
    CKG.packagedBy: ("packager",),
    CKG.energyFrom: ("energy supplier", "powered by", "power from"),
    CKG.runsOn: ("accelerator",),
    CKG.inBuildout: ("buildout",),
    CKG.country: ("located in", "in country"),
    CKG.aliasOf: ("same as", "alias of"),
}
_REVERSE_WORDS = {
    INFRA.hasPart: ("part of", "partOf", "ckg:partOf", CKG.partOf),
    INFRA.requires: ("required by",),
    CKG.ownedBy: ("owns",),
    CKG.hostedAt: ("hosts",),
    CKG.suppliedBy: ("supplies", "supplier of"),
    CKG.designedBy: ("designs",),
    CKG.fabricatedBy: ("fabricates",),
    CKG.energyFrom: ("powers",),
    CKG.supersededBy: ("supersedes", "replaces"),
}
# These join a row to its own parts, which have no names.
_NOT_BETWEEN_NAMES = (CKG.hasChips, CKG.hasObservation, CKG.hasChipObservation, CKG.hasProvision)
_NOT_FROM_NAMES = (CKG.acceleratorModel, CKG.provider)


@cache
def _relations() -> dict[str, Relation]:
    ontology = Graph(ontology_triples(expectations=False))
    kinds = {of_class: kind for kind, of_class in KINDS.items()} | {CKG.AcceleratorFamily: "accelerator"}

    def kind_at(end: str, predicate: str) -> str:
        own = kinds.get(ontology.text(predicate, end) or "")
        inherited = (kind_at(end, str(above)) for above in sorted(ontology.objects(predicate, RDFS.subPropertyOf)))
        return own or next((kind for kind in inherited if kind != ANY_KIND), ANY_KIND)

    known: dict[str, Relation] = {}
    for predicate in (*ontology.subjects(RDF.type, OWL.ObjectProperty), CKG.aliasOf):
        if predicate in (*_NOT_BETWEEN_NAMES, *_NOT_FROM_NAMES, CKG.partOf):
            continue
        relation = Relation(predicate, kind_at(RDFS.domain, predicate), kind_at(RDFS.range, predicate))
        if predicate == CKG.hostedAt:  # It has no range, so that RDF may name any host. A table means a site.
            relation = relation._replace(object_kind="site")
        label = ontology.text(predicate, RDFS.label) or local_name(predicate)
        words = (local_name(predicate), compact(predicate), predicate, label, *_USUAL_WORDS.get(predicate, ()))
        known |= dict.fromkeys(map(key_of, words), relation)
        known |= dict.fromkeys(map(key_of, _REVERSE_WORDS.get(predicate, ())), relation._replace(is_reversed=True))
    return known


def _relation(words: str) -> Relation:
    known, key = _relations(), key_of(words)
    if relation := known.get(key) or known.get(key.removeprefix("is")):
        return relation
    near = dict.fromkeys(local_name(known[match].predicate) for match in get_close_matches(key[:50], known))
    advice = f"did you mean {' or '.join(near)}?" if near else "use one such as depends_on, part_of or supplied_by"
    raise CellError(f"is not a relation of the ontology; {advice}")


FROM = required(name("from", "subject", "source"))
RELATION = required(parsed(_relation, "relation", "relationship", "predicate", "property", "relation type"))
TO = required(name("to", "object", "target"))

LAYOUT = Layout("relations", (FROM, RELATION, TO))


def write(sheet: Sheet, writer: TableWriter) -> None:
    first_rows: dict[str, int] = {}
    for row in sheet.rows:
        relation = row.need(RELATION)
        subjects, objects = (TO, FROM) if relation.is_reversed else (FROM, TO)
        ends = split_own_names(row.need(subjects)), split_own_names(row.need(objects))
        if min(map(len, ends)) != 1:
            sheet.refuse("one end of a relation must be a single name, and the other one or several", row.number)
            continue
        for subject, other in product(*ends):
            try:
                named = known_country(other) if relation.object_kind == "country" else other
            except CellError as cause:
                sheet.refuse(f"{quoted(other)} {cause}", row.number, objects)
                continue
            iri = name_iri(relation.subject_kind, subject)
            if iri not in first_rows:
                first_rows[iri] = row.number
                writer.node(iri).add(CKG.row, row.number)
            node = writer.node(iri, cited_row=None if first_rows[iri] == row.number else row.number)
            node.link(relation.predicate, relation.object_kind, named)
