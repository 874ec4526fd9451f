"""The statements that a user retracts, and the suppliers that a user's own list replaces."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from computekg.ingest.build.claims import Claims
from computekg.ingest.build.provenance import Provenance
from computekg.ingest.identity.individuals import Vocabulary
from computekg.ingest.identity.registry import Entity
from computekg.ingest.statements import remarked
from computekg.rdf.literals import TRUE
from computekg.rdf.terms import CKG, INFRA, SKOS, local_name, source_graph
from computekg.rdf.triples import Graph, Triple, ntriples
from computekg.reasoner.check.findings import Finding, Origin, Severity
from computekg.store.record import Tier

# The rest of what the build derives, such as ids and default statuses, cannot be done without.
_DERIVED_BUT_OPTIONAL = (CKG.variantOf, SKOS.altLabel)


class Correction(NamedTuple):
    """A statement in a user's source, or the retraction of one."""

    claims: Claims
    statement: Triple

    @property
    def origin(self) -> Origin:
        return Origin(self.claims.source.name, self.claims.row_of(self.statement))

    @property
    def grounds(self) -> str:
        """The row's note and links, to follow a sentence."""
        remarks = sorted(self.claims.remarks_on(self.statement))
        return f" ({self.claims.source.name} says: {'; '.join(value.text for _, value in remarks)})" if remarks else ""

    def record(self, overruled: Triple) -> list[Triple]:
        """That this overrules another statement, in terms that replies and queries can read."""
        winner = CKG.overruledBy, source_graph(self.claims.source.name)
        return remarked(overruled, [winner, *self.claims.remarks_on(self.statement)])


class Corrections:
    """What a table says of a chip's family holds for its variants. An edit changes only the statement that it names."""

    def __init__(self, provenance: Provenance, vocabulary: Vocabulary, families: Mapping[Entity, Entity]) -> None:
        self._provenance = provenance
        self._vocabulary = vocabulary
        self._variants: dict[str, list[str]] = {}
        for variant, family in families.items():
            self._variants.setdefault(family.iri, []).append(variant.iri)
        users = [claims for claims in provenance.claims if claims.source.tier is Tier.USER]
        self._retractions = [Correction(claims, statement) for claims in users for statement in claims.retracted]
        self._retracted = {form: each for each in reversed(self._retractions) for form in self._forms(each)}
        self._lists: dict[tuple[str, str], Correction] = {}
        for predicate in vocabulary.graph.subjects(CKG.replacedByUsers, TRUE):
            self._find_lists(users, predicate)
        self._effective: set[Correction] = set()
        self.findings: list[Finding] = []
        self.records = Graph()

    def _forms(self, retraction: Correction) -> Iterator[Triple]:
        subject, predicate, value = retraction.statement
        yield retraction.statement
        if predicate == INFRA.hasPart and isinstance(value, str):
            yield value, CKG.partOf, subject
        if retraction.statement not in retraction.claims.edited:
            subjects = (subject, *self._variants.get(subject, ()))
            yield from (
                (s, p, value) for p in {predicate, *self._vocabulary.axioms.subproperties(predicate)} for s in subjects
            )

    def _find_lists(self, users: list[Claims], predicate: str) -> None:
        listed: dict[str, Correction] = {}
        for claims in users:
            for subject, values in claims.graph.pairs(predicate).items():
                statement = subject, predicate, min(values, key=ntriples)
                is_added = statement in claims.edited or predicate in claims.graph.objects(subject, CKG.addsTo)
                if not is_added and any((subject, predicate, value) not in self._retracted for value in values):
                    listed.setdefault(subject, Correction(claims, statement))
        inherited = {variant: each for family, each in listed.items() for variant in self._variants.get(family, ())}
        self._lists |= {(subject, predicate): each for subject, each in (inherited | listed).items()}
        # A variant with a supplier of its own takes none from its family, so it is given the user's list.
        for variant in inherited.keys() - listed.keys():
            claims, (family, _, _) = inherited[variant]
            if any(other.graph.objects(variant, predicate) for other in self._provenance.claims):
                claims.graph.update((variant, predicate, value) for value in claims.graph.objects(family, predicate))

    def overruled(self, claims: Claims) -> set[Triple]:
        """The statements of this source that do not hold."""
        found = {statement for statement in self._retracted if statement in claims.graph}
        for statement in found:
            self._report(statement, self._retracted[statement], claims.source.name)
        for (subject, predicate), correction in self._lists.items():
            listed = correction.claims.graph.objects(correction.statement[0], predicate)
            for value in claims.graph.objects(subject, predicate) - listed:
                statement = subject, predicate, value
                if statement not in found and statement not in claims.edited:
                    found.add(statement)
                    self._report(statement, correction, claims.source.name)
        return found | set(self._falling_with(found, claims.graph))

    def _falling_with(self, overruled: set[Triple], graph: Graph) -> Iterator[Triple]:
        """A chip's count goes with the chip, a date's precision with the date, and a group's member with its link."""
        for subject, predicate, value in overruled:
            for part in map(str, graph.objects(subject, CKG.hasChips) if predicate == CKG.runsOn else ()):
                if (part, CKG.acceleratorModel, value) in graph:
                    yield subject, CKG.hasChips, part
                    yield from ((part, p, o) for p in graph.by_predicate for o in graph.objects(part, p))
            for group in map(str, graph.objects(subject, CKG.hasRedundancyGroup)):
                if (graph.value(group, CKG.groupRole) or INFRA.dependsOn) == predicate:
                    yield group, CKG.member, value
            for qualifier, main in self._vocabulary.qualified.items():
                if main == predicate != CKG.runsOn:
                    yield from ((subject, qualifier, each) for each in graph.objects(subject, qualifier))

    def retract_derived(self, graph: Graph, derived: Graph) -> None:
        """Takes out what the build added after the sources were merged, such as a value shared with a family."""
        for statement, correction in self._retracted.items():
            subject, predicate, _ = statement
            is_optional = predicate in _DERIVED_BUT_OPTIONAL or (subject in self._variants and statement not in derived)
            if is_optional and statement in graph:
                graph.discard(*statement)
                derived.discard(*statement)
                self._report(statement, correction, "what the build derives")

    def doubts(self, graph: Graph) -> Iterator[Finding]:
        """The retractions that missed, judged on the graph after inference."""
        for correction in self._retractions:
            statement = subject, predicate, value = correction.statement
            families = [str(of) for of in graph.objects(subject, CKG.variantOf) if (str(of), predicate, value) in graph]
            if families and not graph.objects(subject, predicate):
                cause = f"still follows from its family, {self._provenance.name(families[0])}"
                fix = "Retract it for the family, or state the right value for this variant."
            elif statement in graph:
                cause, fix = "still follows from other facts", "`computekg why` shows them. Retract one of those."
            elif correction not in self._effective:
                cause, fix = "no source states it", "`computekg show` lists an entity's facts."
            else:
                continue
            message = f"{self._in_words(statement)} is retracted, but {cause}."
            yield self._provenance.finding(Severity.WARNING, subject, message, origin=correction.origin, fix=fix)

    def _report(self, statement: Triple, correction: Correction, loser: str) -> None:
        subject, predicate, value = statement
        self._effective.add(correction)
        self.records.update(correction.record(statement))
        if statement in self._retracted:
            verdict = "retracts it"
        else:
            listed = correction.claims.graph.objects(correction.statement[0], predicate)
            verdict = f"replaces it with {', '.join(sorted(map(self._provenance.text, listed)))}"
        winner = correction.claims.source.name
        self.findings.append(
            self._provenance.finding(
                Severity.DISAGREEMENT,
                subject,
                f"{self._in_words(statement)} is in {loser}, and {winner} {verdict}.{correction.grounds}",
                origin=correction.origin,
                predicate=predicate,
                values=[self._provenance.text(value)],
                fix=f"To undo it, take the row out of {winner}, or remove that source.",
            )
        )

    def _in_words(self, statement: Triple) -> str:
        subject, predicate, value = statement
        return f"{self._provenance.name(subject)}: {local_name(predicate)} {self._provenance.text(value)}"


def without(graph: Graph, statements: Iterable[Triple]) -> Graph:
    """A view that shares all that is unchanged with `graph`."""
    view = Graph()
    view.by_predicate = dict(graph.by_predicate)
    for subject, predicate, value in statements:
        if (subject, predicate, value) in view:
            if view.pairs(predicate) is graph.pairs(predicate):
                view.by_predicate[predicate] = dict(graph.by_predicate[predicate])
            view.discard(subject, predicate, value)
    return view
