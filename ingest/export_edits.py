"""The user's edits in one of our exports, or in our ontology, told apart from all that the file held before."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache, cached_property

from computekg.export.fingerprints import Statement, Statements
from computekg.export.mark import MARK_PROPERTIES, read_mark
from computekg.export.owl import declarations, in_owl, says_something
from computekg.ingest.build.values import normal_forms
from computekg.ontology.documents import ONTOLOGY_IRI, ontology_triples
from computekg.rdf.terms import CKG, ID, OWL, RDF, RDFS, compact
from computekg.rdf.triples import Graph, Literal, Term, Triple, is_blank
from computekg.store.record import Table
from computekg.wording import counted

GraphAt = Callable[[str | None], Graph | None]

_EXAMPLES = 5


class _Document:
    """Statements by their fingerprints, which are those that they would have in an export."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        triples = list(triples)
        headers = {s for s, p, o in triples if o == OWL.Ontology and p == RDF.type}
        body = [triple for triple in triples if triple[0] not in headers and triple[1] not in MARK_PROPERTIES]
        mapped = list(map(in_owl, body))
        self._as_given = {after: before for before, after in zip(body, mapped, strict=True) if after is not before}
        self.statements = Statements(mapped)
        self.by_fingerprint = {
            self.statements.fingerprint(statement): statement
            for statement in self.statements
            if says_something(statement)
        }

    def triples(self, fingerprint: str) -> Iterator[Triple]:
        return (self._as_given.get(t, t) for t in self.statements.triples(self.by_fingerprint[fingerprint]))

    def spellings(self, fingerprint: str, merged: Mapping[Term, str]) -> set[str]:
        """The fingerprints that a statement can have once a build has merged its IRIs and normalised its value."""
        if isinstance(self.by_fingerprint[fingerprint], str):
            return {fingerprint}
        subject, predicate, value = next(self.triples(fingerprint))
        values = normal_forms(value) if isinstance(value, Literal) else [merged.get(value, value)]
        built = (in_owl((merged.get(subject, subject), predicate, value)) for value in values)
        return {fingerprint, *map(self.statements.fingerprint, built)}


@cache
def _ontology() -> _Document:
    return _Document(ontology_triples())


def edits_only(export: Table, previous: Sequence[Table], graph_at: GraphAt) -> tuple[Table, list[str]]:
    """The table of the user's own statements in `export`, which replaces the tables `previous`, and notes."""
    edit = _Edit(export, graph_at)
    kept: dict[str, _Document] = {}
    accounted: set[str] = set()
    withdrawn: list[Statement] = []
    # An export links an entity and its other IRIs both ways; only the entity has an id.
    entities = {subject for subject, predicate, _ in export.statements if predicate == CKG.id}
    same = [(s, o) for s, p, o in export.statements if p == OWL.sameAs and isinstance(o, str)]
    merged: dict[Term, str] = {s: o for s, o in (*same, *(pair[::-1] for pair in same)) if o in entities}
    for table in previous:
        earlier = _Document(triple for triple in table.statements if triple[1] != CKG.addsTo)
        for fingerprint, statement in earlier.by_fingerprint.items():
            spellings = earlier.spellings(fingerprint, merged)
            accounted |= spellings
            if edit.still_holds(table, spellings):
                kept[fingerprint] = earlier
            else:
                withdrawn.append(statement)
    kept |= dict.fromkeys(edit.added(accounted), edit.file)
    statements = _in_one_table(kept)
    notes = [f"{export.file} comes from computekg, so only what you added to it was recorded: {_count(len(kept))}."]
    if withdrawn:
        notes.append(f"{export.file} no longer has {_count(len(withdrawn))} of yours: {_examples(withdrawn)}.")
    notes += edit.doubts() + edit.deletions(accounted, statements) + edit.renamings(statements)
    return replace(export, statements=[*statements, *edit.extended(kept.keys())]), notes


class _Edit:
    def __init__(self, export: Table, graph_at: GraphAt) -> None:
        self.file = _Document(export.statements)
        self._name = export.file
        self._mark = read_mark(export.statements)
        self._hashes = {o.text for _, p, o in export.statements if p == CKG.sha256 and isinstance(o, Literal)}
        self._known = {s for s, p, _ in export.statements if p == CKG.id and s.startswith(ID.base)}
        self._graph_at = cache(graph_at)
        # One file of the ontology lacks the other files' statements, which is no deletion.
        self._is_whole_ontology = (ONTOLOGY_IRI, RDF.type, OWL.Ontology) in export.statements and any(
            subject == CKG.Facility for subject, _, _ in export.statements
        )

    @cached_property
    def _exported(self) -> set[str]:
        """What the file held before it was edited."""
        if self._mark.is_whole:
            return self._mark.fingerprints
        then = self._graph_at(self._mark.snapshot) if self._mark.snapshot else None
        shown = _Document([*then, *declarations(then)] if then else ())
        return self._mark.fingerprints.union(_ontology().by_fingerprint, shown.by_fingerprint)

    def still_holds(self, table: Table, spellings: set[str]) -> bool:
        """Whether a statement of a replaced table stays: the user left it in, or was never shown it.

        An export does not show a value that lost to another source's, or a blank node that was given an id.
        """
        if not self.file.by_fingerprint.keys().isdisjoint(spellings):
            return True
        return table.sha256 in self._hashes and self._exported.isdisjoint(spellings)

    def added(self, accounted: set[str]) -> set[str]:
        found = self.file.by_fingerprint
        new = found.keys() - self._exported - _ontology().by_fingerprint.keys() - accounted
        graph = self._graph_at(None) if new else None
        if graph is None:
            return new
        return new - _Document(_around(graph, [found[fingerprint] for fingerprint in new])).by_fingerprint.keys()

    def doubts(self) -> list[str]:
        snapshot = self._mark.snapshot
        if self._mark.is_whole or snapshot is None or self._graph_at(snapshot) is not None:
            return []
        return [
            f"{self._name} has lost its ckg:fingerprints, and this store does not have snapshot {snapshot}. It was "
            "compared with the current graph only, so public or inferred facts that are not in this store were "
            "recorded as yours. To avoid that, edit a whole export."
        ]

    def renamings(self, recorded: Sequence[Triple]) -> list[str]:
        labels = [statement for statement in recorded if statement[1] == RDFS.label and statement[0] in self._known]
        if not labels:
            return []
        return [
            f"{self._name}: a new label is one more name for its entity, and leaves the id and a public name as they "
            f"are: {_examples(labels)}. To rename an entity, ingest an alias table with the new name as same_as."
        ]

    def extended(self, own: Set[str]) -> list[Triple]:
        """Marks the lists, such as owners, that the user added to while leaving other sources' values in."""
        whole = _ontology_graph().pairs(CKG.statedAsWhole)
        lists = {
            fingerprint: statement[:2]
            for fingerprint, statement in self.file.by_fingerprint.items()
            if not isinstance(statement, str) and statement[1] in whole
        }
        mixed = {lists[mine] for mine in lists.keys() & own} & {lists[theirs] for theirs in lists.keys() - own}
        return [(subject, CKG.addsTo, predicate) for subject, predicate in sorted(mixed)]

    def deletions(self, accounted: set[str], recorded: Sequence[Triple]) -> list[str]:
        """Statements that are gone from the file, and were neither the user's own nor given a new value."""
        gone = self._exported - self.file.by_fingerprint.keys() - accounted
        if not gone or not (self._mark.is_whole or self._is_whole_ontology):
            return []
        graph = self._graph_at(None) if self._mark.snapshot else None
        known = _ontology() if graph is None else _Document(graph)
        lost = [known.by_fingerprint[fingerprint] for fingerprint in gone & known.by_fingerprint.keys()]
        replaced = {(s, p) for s, p, _ in recorded if p in _replaced_by_the_best_source()}
        lost = [statement for statement in lost if isinstance(statement, str) or statement[:2] not in replaced]
        if not lost:
            return []
        return [
            f"{self._name}: deleting {_count(len(lost))} had no effect, since each comes from another source, the "
            f"ontology or inference: {_examples(lost)}. State another value, or remove the source."
        ]


def _around(graph: Graph, statements: Sequence[Statement]) -> Iterator[Triple]:
    """As much of a large graph as could equal these statements."""
    for subject, predicate in {statement[:2] for statement in statements if not isinstance(statement, str)}:
        yield from ((subject, predicate, value) for value in graph.objects(subject, predicate))
    if any(isinstance(statement, str) or is_blank(statement[2]) for statement in statements):
        yield from (triple for triple in graph if is_blank(triple[0]))


@cache
def _ontology_graph() -> Graph:
    return Graph(ontology_triples())


@cache
def _replaced_by_the_best_source() -> set[str]:
    ontology = _ontology_graph()
    return {RDFS.label, *ontology.subjects(RDF.type, OWL.FunctionalProperty), *ontology.pairs(CKG.statedAsWhole)}


def _in_one_table(kept: dict[str, _Document]) -> list[Triple]:
    """In a fixed order and with fixed blank labels, so that saving the file again changes nothing."""
    labels: dict[tuple[_Document, str], str] = {}

    def label(document: _Document, node: str) -> str:
        return labels.setdefault((document, node), f"_:b{len(labels)}") if is_blank(node) else node

    return list(
        dict.fromkeys(
            (label(document, s), p, label(document, o) if isinstance(o, str) else o)
            for fingerprint, document in sorted(kept.items())
            for s, p, o in document.triples(fingerprint)
        )
    )


def _examples(statements: Sequence[Statement]) -> str:
    return "; ".join(sorted(map(in_words, statements))[:_EXAMPLES]) + ("; …" if len(statements) > _EXAMPLES else "")


def in_words(statement: Statement) -> str:
    return "an axiom" if isinstance(statement, str) else " ".join(map(_term_in_words, statement))


def _term_in_words(term: Term) -> str:
    if isinstance(term, Literal):
        return f'"{term.text[:60]}"'
    return "[…]" if is_blank(term) else compact(term)


def _count(number: int) -> str:
    return counted(number, "statement")
