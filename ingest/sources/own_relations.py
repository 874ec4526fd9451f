"""A user's table of links, in the ontology's relations."""

from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from computekg.ingest.readers.columns import count, flag, parsed, required
from computekg.ingest.readers.grid import CellError, quoted
from computekg.ingest.readers.headers import key_of
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.sheets import Row, Sheet
from computekg.ingest.sources.name_lists import own_names_text, split_own_names
from computekg.ingest.sources.own_facilities import known_country
from computekg.ingest.sources.own_remarks import REMARKS, remarks_of
from computekg.ingest.statements import TableWriter, name_iri, own_name_iri
from computekg.ontology.documents import ontology_triples
from computekg.ontology.kinds import ANY_KIND, KINDS
from computekg.rdf.terms import CKG, INFRA, OWL, RDF, RDFS, compact, local_name
from computekg.rdf.triples import Graph
from computekg.reasoner.owl.axioms import read_axioms


class Relation(NamedTuple):
    predicate: str
    subject_kind: str
    object_kind: str
    is_need: bool
    """Whether it is a kind of `dependsOn`."""
    is_reversed: bool = False
    """The row's `to` is the statement's subject."""


_USUAL_WORDS = {
    INFRA.dependsOn: ("depends", "depends upon", "dependency", "dependent on", "relies on"),
    INFRA.requires: ("needs", "require"),
    INFRA.hasPart: ("contains", "includes"),
    CKG.ownedBy: ("owner",),
    CKG.usedBy: ("user",),
    CKG.parentOrganization: ("parent", "parent company", "subsidiary of"),
    CKG.hostedAt: ("hosted in", "hosted on", "hosted by"),
    CKG.suppliedBy: ("supplier",),
    CKG.designedBy: ("designer", "vendor"),
    CKG.fabricatedBy: ("foundry", "fabbed by"),
    CKG.memoryBy: ("memory maker", "memory from"),
    CKG.packagedBy: ("packager",),
    CKG.energyFrom: ("energy supplier",),
    CKG.poweredBy: ("power from", "fed by", "fed from", "powered from"),
    CKG.connectedTo: ("connects to", "uplink", "uplinks to"),
    CKG.runsOn: ("accelerator",),
    CKG.inBuildout: ("buildout",),
    CKG.country: ("located in", "in country"),
    CKG.aliasOf: ("same as", "alias of"),
}
_REVERSE_WORDS = {
    INFRA.hasPart: ("part of", "partOf", "ckg:partOf", CKG.partOf),
    INFRA.requires: ("required by",),
    CKG.ownedBy: ("owns",),
    CKG.parentOrganization: ("parent of", "subsidiary"),
    CKG.hostedAt: ("hosts",),
    CKG.suppliedBy: ("supplies", "supplier of"),
    CKG.designedBy: ("designs",),
    CKG.fabricatedBy: ("fabricates",),
    CKG.poweredBy: ("feeds",),
    CKG.cooledBy: ("cools",),
    CKG.runsOn: ("runs",),
    CKG.supersededBy: ("supersedes", "replaces"),
}
# These join a row to its own parts, which have no names.
_NOT_BETWEEN_NAMES = (
    CKG.hasChips,
    CKG.hasObservation,
    CKG.hasChipObservation,
    CKG.hasProvision,
    CKG.hasRedundancyGroup,
    CKG.hasStock,
)
_NOT_FROM_NAMES = (
    *(CKG.acceleratorModel, CKG.provider, CKG.member),
    *(CKG.observedOwner, CKG.observedUser, CKG.stockOwner, CKG.stockModel),
)
# These have no range, so that RDF may name anything there. A new name in a table is of the usual kind.
_USUAL_KINDS = {CKG.hostedAt: "site", **dict.fromkeys((CKG.poweredBy, CKG.cooledBy, CKG.connectedTo), "component")}


@cache
def _relations() -> dict[str, Relation]:
    ontology = Graph(ontology_triples(expectations=False))
    kinds = {of_class: kind for kind, of_class in KINDS.items()} | {CKG.AcceleratorFamily: "accelerator"}

    def kind_at(end: str, predicate: str) -> str:
        own = kinds.get(ontology.text(predicate, end) or "")
        inherited = (kind_at(end, str(above)) for above in sorted(ontology.objects(predicate, RDFS.subPropertyOf)))
        return own or next((kind for kind in inherited if kind != ANY_KIND), ANY_KIND)

    axioms = read_axioms(ontology)
    known: dict[str, Relation] = {}
    for predicate in (*ontology.subjects(RDF.type, OWL.ObjectProperty), CKG.aliasOf):
        if predicate in (*_NOT_BETWEEN_NAMES, *_NOT_FROM_NAMES, CKG.partOf):
            continue
        object_kind = _USUAL_KINDS.get(predicate) or kind_at(RDFS.range, predicate)
        is_need = INFRA.dependsOn in axioms.superproperties(predicate)
        relation = Relation(predicate, kind_at(RDFS.domain, predicate), object_kind, is_need)
        label = ontology.text(predicate, RDFS.label) or local_name(predicate)
        words = (local_name(predicate), compact(predicate), predicate, label, *_USUAL_WORDS.get(predicate, ()))
        known |= dict.fromkeys(map(key_of, words), relation)
        known |= dict.fromkeys(map(key_of, _REVERSE_WORDS.get(predicate, ())), relation._replace(is_reversed=True))
    # In a table "powers" is said of equipment and utilities; the power deals' property has its prefixed name.
    return known | {"powers": known["feeds"]}


def _relation(words: str) -> Relation:
    known, key = _relations(), key_of(words)
    if relation := known.get(key) or known.get(key.removeprefix("is")):
        return relation
    near = dict.fromkeys(local_name(known[match].predicate) for match in get_close_matches(key[:50], known))
    advice = f"did you mean {' or '.join(near)}?" if near else "use one such as depends_on, part_of or supplied_by"
    raise CellError(f"is not a relation of the ontology; {advice}")


FROM = required(own_names_text("from", "subject", "source"))
RELATION = required(parsed(_relation, "relation", "relationship", "predicate", "property", "relation type"))
TO = required(own_names_text("to", "object", "target"))

NEEDED = count("needed", "number needed", "min needed")
HOLDS = flag("holds")

LAYOUT = Layout("relations", (FROM, RELATION, TO, NEEDED, HOLDS, *REMARKS))


def write(sheet: Sheet, writer: TableWriter) -> None:
    first_rows: dict[str, int] = {}
    for row in sheet.rows:
        relation, remarks = row.need(RELATION), remarks_of(row)
        columns = (TO, FROM) if relation.is_reversed else (FROM, TO)
        subjects, objects = (list(dict.fromkeys(split_own_names(row.need(column)))) for column in columns)
        if cause := _fault(row, subjects, objects):
            sheet.refuse(cause, row.number)
            continue
        for other in objects if relation.object_kind == "country" else ():
            try:
                known_country(other)
            except CellError as error:
                sheet.refuse(f"{quoted(other)} {error}", row.number, columns[1])
        others = [(own_name_iri if relation.is_need else name_iri)(relation.object_kind, other) for other in objects]
        for subject in subjects:
            iri = name_iri(relation.subject_kind, subject)
            if iri not in first_rows:
                first_rows[iri] = row.number
                writer.node(iri).add(CKG.row, row.number)
            is_cited = remarks or row[HOLDS] is False or first_rows[iri] != row.number
            node = writer.node(iri, row.number if is_cited else None, remarks)
            if needed := row[NEEDED]:
                node.group(relation.predicate, others, needed)
                continue
            for other in others:
                (node.retract if row[HOLDS] is False else node.state)(relation.predicate, other)


def _fault(row: Row, subjects: list[str], objects: list[str]) -> str | None:
    relation, needed = row.need(RELATION), row[NEEDED]
    if not subjects or not objects or (needed is None and min(len(subjects), len(objects)) > 1):
        return "one end of a relation must be a single name, and the other one or several"
    if row[HOLDS] is False and relation.predicate == CKG.aliasOf:
        return "an alias cannot be retracted; give the name the meaning that it should have"
    if needed is None:
        return None
    if not relation.is_need:
        return f"needed is for dependencies, and {local_name(relation.predicate)} is none"
    if row[HOLDS] is False:
        return "a row that retracts links has no use for needed"
    return (
        None if 1 <= needed <= len(objects) else f"needed is {needed}, and must be from 1 to the {len(objects)} listed"
    )
