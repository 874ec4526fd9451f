"""Snapshots of invented rows, built as a commit builds them but held in memory."""

from datetime import date

import pyoxigraph as ox

from computekg.analysis.index.read_index import Index
from computekg.analysis.questions import QUESTIONS
from computekg.ingest.build.assemble import build
from computekg.ingest.statements import TableWriter
from computekg.ontology.fields import ACCELERATOR_FIELDS, BUILDOUT_FIELDS, FACILITY_FIELDS
from computekg.rdf.terms import CKG, INFRA, PREFIXES
from computekg.rdf.triples import from_oxigraph, node_to_oxigraph, to_oxigraph, triples_of
from computekg.store.record import EditionBasis, Source, Table, Tier

EDITION = date(2026, 6, 30)
_FIELDS = {field.name: field for field in (*FACILITY_FIELDS, *ACCELERATOR_FIELDS, *BUILDOUT_FIELDS)}
_ORGANIZATIONS = ("ownedBy", "usedBy", "designedBy", "fabricatedBy", "memoryBy", "packagedBy", "energyFrom")
_KINDS = {
    **dict.fromkeys(_ORGANIZATIONS, "organization"),
    **{"country": "country", "basedIn": "country", "inBuildout": "buildout", "runsOn": "accelerator"},
}


class MemorySnapshot:
    id = "in-memory"

    def __init__(self, dataset):
        self._store = ox.Store()
        self.queries = []
        for name, triples in dataset.items():
            graph = ox.NamedNode(name) if name else ox.DefaultGraph()
            self._store.extend(
                ox.Quad(node_to_oxigraph(s), ox.NamedNode(p), to_oxigraph(o), graph) for s, p, o in triples
            )

    def select(self, query):
        self.queries.append(query)
        rows = self._store.query(query, prefixes=PREFIXES)
        return iter([tuple(None if term is None else from_oxigraph(term) for term in row) for row in rows])

    def close(self):
        pass


class Sheet:
    """One source's rows. A keyword is a declared field, `chips`, or a property's local name with names to link to."""

    def __init__(self, name="estate", tier=Tier.USER):
        self.source = Source(name, tier, credit=f"Credit to {name}", licence="CC0")
        self.writer = TableWriter()

    def add(self, kind, name, /, chips=(), **values):
        row = self.writer.row(kind, name, len(self.writer.statements) + 2)
        for accelerator, count in dict(chips).items():
            row.chips(accelerator, count)
        for key, value in values.items():
            if key in _FIELDS:
                row.set(_FIELDS[key], value)
            elif not isinstance(value, str | list | None):
                row.add(CKG[key], value)
            else:
                predicate = INFRA[key] if key in ("dependsOn", "requires", "hasPart", "uses") else CKG[key]
                for other in [value] if isinstance(value, str) else value or ():
                    row.link(predicate, _KINDS.get(key, "entity"), other)
        return row

    def turtle(self, text):
        prefixes = "".join(f"@prefix {p}: <{iri}> .\n" for p, iri in {**PREFIXES, "ex": "http://example.org/"}.items())
        self.writer.statements += triples_of(ox.parse(prefixes + text, ox.RdfFormat.TURTLE), "t")
        return self

    def table(self):
        return Table(self.source, "rows", "rows.csv", "0" * 64, EDITION, EditionBasis.GIVEN, self.writer.statements)


def observe(site, day, power=None, **chips):
    """A dated state of a site, and of the accelerators named by the keywords."""
    when = date.fromisoformat(day)
    parts = []
    if power is not None:
        parts.append(site.part(CKG.hasObservation, CKG.Observation, day))
        parts[-1].add(CKG.observedPowerMW, power)
    for accelerator, count in chips.items():
        parts.append(site.part(CKG.hasChipObservation, CKG.ChipObservation, f"{day}-{accelerator}"))
        parts[-1].link(CKG.acceleratorModel, "accelerator", accelerator)
        parts[-1].add(CKG.chipCount, count)
    for part in parts:
        part.add(CKG.observedOn, when)
        part.add(CKG.isProjection, when > EDITION)


class Asker:
    """`graph.totals(by="owner")` is that question's reply."""

    def __init__(self, *sheets, tables=()):
        self.snapshot = MemorySnapshot(build([*(sheet.table() for sheet in sheets), *tables]).dataset)
        self.index = Index(self.snapshot)

    def __getattr__(self, question):
        return lambda **given: QUESTIONS[question].answer(self.index, QUESTIONS[question].parameters.parse(given))

    def sparql(self, query):
        return [tuple(getattr(term, "text", term) for term in row) for row in self.snapshot.select(query)]


def names(reply):
    return [item.name for item in reply.items]
