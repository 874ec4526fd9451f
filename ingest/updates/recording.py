"""Puts what an update asks for into the record."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import count

from computekg.errors import QueryError
from computekg.ingest.build.assemble import Assembly, assemble
from computekg.ingest.build.values import normal_forms
from computekg.ingest.identity.mentions import blank_prefix
from computekg.ingest.statements import qualified
from computekg.ingest.updates.evaluation import NEW_BLANK, quad_of
from computekg.ingest.updates.requested import EDITS, Requested
from computekg.ontology.documents import ontology_triples
from computekg.rdf.literals import literal
from computekg.rdf.ntriples import write_lines
from computekg.rdf.terms import CKG, RDF, source_graph, source_name
from computekg.rdf.triples import Graph, Literal, Term, Triple, from_oxigraph, is_blank, ntriples
from computekg.reasoner.owl.datatypes import identity
from computekg.store.record import EditionBasis, Record, Source, Table
from computekg.store.snapshots import LocalSnapshot, open_database

UPDATES = "updates"
"""The table of a source that takes insertions. No file has a table of this name, so none replaces it."""

_FALSE = literal(False)
_DEFAULT_GRAPH = ""

Key = tuple[str, str, object]


def key_of(statement: Triple) -> Key:
    """What two spellings of one statement share."""
    return statement[0], statement[1], identity(statement[2])


def with_statements(table: Table, statements: Sequence[Triple]) -> Table:
    """Its checksum is no longer its file's, so ingesting that file again replaces it."""
    return replace(table, statements=statements, sha256=hashlib.sha256(write_lines(statements).encode()).hexdigest())


class Recording:
    def __init__(self, record: Record, snapshot: LocalSnapshot) -> None:
        self.snapshot = snapshot
        self._record = record
        self._tables = list(record)
        self._database = open_database(snapshot.path)
        self.must_go: set[Triple] = set()
        """The statements that the new graph must not have."""
        self.retracted: list[Triple] = []

    def apply(self, requested: Requested) -> Record:
        changes = requested.sources
        for statement in requested.everywhere:
            self._delete_everywhere(statement, requested)
        self.retracted += self._next_in_line(requested)
        for name, change in sorted(changes.items()):
            if change.cleared:
                self._tables = [table for table in self._tables if table.source.name != name]
            else:
                put_back = {s for s in change.deleted & change.inserted if source_graph(name) in self.holders(s)}
                change.inserted -= put_back
                self._remove(name, change.deleted - put_back)
        inserted = {key_of(statement) for change in changes.values() for statement in change.inserted}
        for name, change in sorted(changes.items()):
            self._insert(name, change.inserted, inserted)
        if inserted and EDITS not in changes:
            self._insert(EDITS, set(), inserted)
        return self._tables

    def holders(self, statement: Triple) -> set[str]:
        """The graphs that have the statement now. The default graph is the empty string."""
        quad = quad_of(statement, None)
        found = self._database.quads_for_pattern(quad.subject, quad.predicate, quad.object, None)
        return {getattr(quad.graph_name, "value", _DEFAULT_GRAPH) for quad in found}

    def _delete_everywhere(self, statement: Triple, requested: Requested) -> None:
        holders, changes = self.holders(statement), requested.sources
        if any(statement in change.inserted for change in changes.values()):
            if _DEFAULT_GRAPH in holders:
                changes[EDITS].inserted.discard(statement)
            return
        changes[EDITS].deleted.add(statement)
        self.must_go |= {statement} if _DEFAULT_GRAPH in holders else set()
        leaving = {name for name, change in changes.items() if change.cleared or statement in change.deleted}
        if others := set(filter(None, map(source_name, holders))) - leaving:
            if any(map(is_blank, statement)):
                raise QueryError(
                    f"A statement of {min(others)} about a blank node cannot be retracted. "
                    f"If that source is yours, delete it from GRAPH <{source_graph(min(others))}>."
                )
            self.retracted.append(statement)

    def _next_in_line(self, requested: Requested) -> list[Triple]:
        """The values that lost to those now retracted, and would take their place though the update asked for none."""
        retracted = set(map(key_of, self.retracted))
        inserted = (statement for change in requested.sources.values() for statement in change.inserted)
        replaced = {(subject, predicate) for subject, predicate, value in inserted if isinstance(value, Literal)}
        found: list[Triple] = []
        for subject, predicate in {statement[:2] for statement in self.retracted} - replaced:
            values = self._values(subject, predicate)
            shown = {key_of((subject, predicate, value)) for value in values.pop(_DEFAULT_GRAPH, ())}
            if shown and shown <= retracted:
                stated = {value for graph, own in values.items() if source_name(graph) for value in own}
                found += (s for value in stated if key_of(s := (subject, predicate, value)) not in shown)
        return [statement for statement in found if not is_blank(statement[2])]

    def _values(self, subject: str, predicate: str) -> dict[str, set[Term]]:
        """By graph."""
        pattern, values = quad_of((subject, predicate, subject), None), defaultdict(set)
        for quad in self._database.quads_for_pattern(pattern.subject, pattern.predicate, None, None):
            values[getattr(quad.graph_name, "value", _DEFAULT_GRAPH)].add(from_oxigraph(quad.object))
        return values

    def _remove(self, name: str, deleted: set[Triple]) -> None:
        """A statement can be named as it was written, or as its source's graph shows it."""
        wanted = {key_of(statement): statement for statement in deleted}
        places = [place for place, table in enumerate(self._tables) if wanted and table.source.name == name]
        gone = {place: {s for s in self._tables[place].statements if key_of(s) in wanted} for place in places}
        found = {key_of(statement) for statements in gone.values() for statement in statements}
        shown = {key for key in wanted.keys() - found if source_graph(name) in self.holders(wanted[key])}
        shown = {key for key in shown if key[1] != CKG.statedIn}
        for place in places:
            table = self._tables[place]
            for statement, spelling in self._spellings(table) if shown else ():
                if spelling in shown:
                    gone[place].add(statement)
                    found.add(spelling)
            if gone[place]:
                self._tables[place] = with_statements(table, [s for s in table.statements if s not in gone[place]])
        only_here = {source_graph(name), _DEFAULT_GRAPH}
        self.must_go |= {wanted[key] for key in shown - found if self.holders(wanted[key]) == only_here}
        self._tables = [t for t in self._tables if t.source.name != name or t.statements]

    def _spellings(self, table: Table) -> Iterator[tuple[Triple, Key]]:
        """Each statement of a table, with what a build may have made of it."""
        claims = next(claims for claims in self._assembly.provenance.claims if claims.source == table.source)
        prefix = self._blank_prefix(table)

        def built(node: str) -> str:
            return claims.iri_of(prefix + node[2:] if is_blank(node) else node)

        for statement in table.statements:
            subject, predicate, value = statement
            values: list[Term]
            if isinstance(value, Literal):
                values = [value, *normal_forms(value)]
            else:
                values = [built(value), built(str(self._assembly.vocabulary.as_thing(predicate, value)))]
            yield from ((statement, key_of((built(subject), predicate, each))) for each in values)

    def _insert(self, name: str, statements: set[Triple], reinstated: set[Key]) -> None:
        old = next((t for t in self._tables if (t.source.name, t.name) == (name, UPDATES)), None)
        held = list(old.statements) if old else []
        labels = _unused_labels(held)
        kept = _without_retractions(held, reinstated)
        known = set(map(key_of, kept))
        fresh = [s for s in self._named(name, statements, labels) if key_of(s) not in known and s[1] != CKG.statedIn]
        kept += fresh
        if name == EDITS:
            already = set(_retractions(kept).values())
            for statement in sorted((s for s in self.retracted if key_of(s) not in already), key=_in_order):
                kept += qualified(next(labels), statement, CKG.holds, _FALSE)
        kept = _with_list_marks(kept, self._extended_lists(name, fresh))
        if kept != held:
            source = next((table.source for table in self._tables if table.source.name == name), Source(name))
            table = with_statements(Table(source, UPDATES, UPDATES, "", date.today(), EditionBasis.EDIT, ()), kept)
            self._tables = [*(other for other in self._tables if other is not old), *([table] if kept else [])]

    def _named(self, name: str, statements: set[Triple], labels: Iterator[str]) -> Iterator[Triple]:
        """With blank nodes as the table of updates labels them."""
        own = next((t for t in self._record if (t.source.name, t.name) == (name, UPDATES)), None)
        new: dict[str, str] = {}

        def label(node: str) -> str:
            if node.startswith(NEW_BLANK):
                return new.get(node) or new.setdefault(node, next(labels))
            if not is_blank(node):
                return node
            if own and node.startswith(prefix := self._blank_prefix(own)):
                return "_:" + node.removeprefix(prefix)
            raise QueryError("An update cannot add to a blank node from a file or from another source. Give it an IRI.")

        for subject, predicate, value in sorted(statements, key=_in_order):
            yield label(subject), predicate, label(value) if isinstance(value, str) else value

    def _extended_lists(self, name: str, fresh: Iterable[Triple]) -> set[tuple[str, str]]:
        """A file's list of owners or chips replaces other sources' lists, but to insert one is to add to them."""
        whole = {subject for subject, predicate, _ in ontology_triples() if predicate == CKG.statedAsWhole}
        extended = set()
        for statement in fresh:
            if statement[1] in whole and isinstance(statement[2], str) and not is_blank(statement[0]):
                sources = set(filter(None, map(source_name, self._values(*statement[:2]))))
                extended |= {statement[:2]} if sources and name not in sources else set()
        return extended

    def _blank_prefix(self, table: Table) -> str:
        claims = next(claims for claims in self._assembly.provenance.claims if claims.source == table.source)
        return blank_prefix(
            table.source,
            [(t.name, t.file, t.sha256) for t in claims.tables].index((table.name, table.file, table.sha256)),
        )

    @cached_property
    def _assembly(self) -> Assembly:
        """Dear, and needed only where the graph shows a statement otherwise than it was written."""
        return assemble(self._record)


def _in_order(statement: Triple) -> tuple[str, ...]:
    return tuple(map(ntriples, statement))


def _unused_labels(held: Sequence[Triple]) -> Iterator[str]:
    used = {node for subject, _, value in held for node in (subject, value) if is_blank(node)}
    return (label for number in count() if (label := f"_:u{number}") not in used)


def _retractions(statements: Sequence[Triple]) -> dict[str, Key]:
    graph = Graph(statements)
    parts = {
        node: [graph.value(node, p) for p in (RDF.subject, RDF.predicate, RDF.object)]
        for node in graph.subjects(CKG.holds, _FALSE)
    }
    return {node: key_of((str(s), str(p), o)) for node, (s, p, o) in parts.items() if o is not None}


def _without_retractions(statements: Sequence[Triple], of: set[Key]) -> list[Triple]:
    undone = {node for node, key in _retractions(statements).items() if key in of}
    return [statement for statement in statements if statement[0] not in undone]


def _with_list_marks(statements: Sequence[Triple], extended: set[tuple[str, str]]) -> list[Triple]:
    """A mark goes with the last value that it marks."""
    stated = {statement[:2] for statement in statements}
    marked = [*statements, *((subject, CKG.addsTo, predicate) for subject, predicate in sorted(extended))]
    return [s for s in dict.fromkeys(marked) if s[1] != CKG.addsTo or (s[0], s[2]) in stated]
