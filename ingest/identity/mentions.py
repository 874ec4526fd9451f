"""What one source speaks of: its rows, the names that it uses, and the individuals in its RDF."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from computekg.ingest.identity.individuals import Individual, Vocabulary
from computekg.ingest.statements import NAME, ROW, Mention, mention_of
from computekg.rdf.literals import number_of
from computekg.rdf.names import without_id_prefix
from computekg.rdf.terms import CKG, OWL, RDF
from computekg.rdf.triples import Literal, Term, Triple, is_blank
from computekg.reasoner.check.findings import Finding, Severity
from computekg.store.record import Source, Table, Tier


class StatedAlias(NamedTuple):
    alias: str
    same_as: str
    kind: str
    source: str | None = None
    row: int | None = None


def blank_prefix(source: Source, table_number: int) -> str:
    """What keeps one table's blank nodes from another's."""
    return f"_:s{source.name.encode().hex()}t{table_number}-"


def _names_among(terms: Iterable[Term]) -> set[str]:
    return {term for term in terms if isinstance(term, str) and term.startswith(NAME)}


class Mentions:
    def __init__(self, source: Source, tables: Sequence[Table]) -> None:
        self.source = source
        self.tables = list(tables)
        self.findings: list[Finding] = []
        self.aliases: list[StatedAlias] = []
        self.same_as: list[tuple[str, str]] = []
        self.other_names: dict[str, list[str]] = {}
        """Further names of its rows, such as `Leeds/R01`."""
        self.rows_meant: dict[str, tuple[Source, str]] = {}
        """The row, of any source, that a name is known to mean."""
        typing = RDF.type
        self.rows = {
            subject: mention
            for table in tables
            for subject, predicate, _ in table.statements
            if predicate == typing and "#" not in subject and (mention := mention_of(subject)) and mention.is_row
        }
        self.name_nodes: set[str] = set()
        """The names in its tables, as they were read."""
        self.statements = [self._statements_of(table, number) for number, table in enumerate(tables)]
        """Each table's statements, with blank nodes of their own and without the aliases."""
        self.names: dict[str, Mention] = {}
        self.individuals: list[Individual] = []

    def find_individuals(self, vocabulary: Vocabulary) -> None:
        """Fills `individuals` and `names`. It waits for the vocabulary, to which any user's file can add."""
        if self.source.tier is not Tier.PUBLIC:
            self.individuals = vocabulary.individuals(chain.from_iterable(self.statements))
        if things := {individual.node for individual in self.individuals}:
            self.statements = [
                [(s, p, vocabulary.as_thing(p, o) if s in things else o) for s, p, o in statements]
                for statements in self.statements
            ]
            self.same_as += vocabulary.sole_members(chain.from_iterable(self.statements))
        named = self.name_nodes
        if things or self.rows_meant:  # Both rewrite statements.
            named = _names_among({term for table in self.statements for triple in table for term in triple})
        self.names = {node: mention for node in sorted(named) if (mention := mention_of(node))}

    def _statements_of(self, table: Table, number: int) -> list[Triple]:
        """Most tables need only their blank nodes renamed. Looking at each term once shows that quickly."""
        terms = set(chain.from_iterable(table.statements))
        nodes = [term for term in terms if isinstance(term, str) and term not in self.rows]
        if any(map(self._missing_row, nodes)) or not terms.isdisjoint((CKG.aliasOf, OWL.sameAs)):
            usable = list(self._usable(table, number))
            self.name_nodes |= _names_among(set(chain.from_iterable(usable)))
            return usable
        self.name_nodes |= _names_among(nodes)
        prefix = blank_prefix(self.source, number)
        own: dict[Term, str] = {node: prefix + node[2:] for node in nodes if node.startswith("_:")}
        return [
            (own.get(triple[0], triple[0]), triple[1], own.get(triple[2], triple[2]))
            if triple[0] in own or triple[2] in own
            else triple
            for triple in table.statements
        ]

    def _usable(self, table: Table, number: int) -> Iterator[Triple]:
        prefix = blank_prefix(self.source, number)
        alias_nodes = {subject for subject, predicate, _ in table.statements if predicate == CKG.aliasOf}
        absent: dict[str, str] = {}
        rows: dict[str, int] = {}
        for subject, predicate, value in table.statements:
            if subject in alias_nodes and predicate == CKG.row and isinstance(value, Literal):
                rows[subject] = int(number_of(value) or 0)
            elif predicate == CKG.aliasOf and (alias := mention_of(subject)) and (meant := mention_of(str(value))):
                names = (without_id_prefix(alias.name), without_id_prefix(meant.name))
                self.aliases.append(StatedAlias(*names, alias.kind, self.source.name, rows.get(subject)))
            elif missing := self._missing_row(subject) or self._missing_row(value):
                absent.setdefault(missing, subject)
            else:
                subject = prefix + subject[2:] if subject.startswith("_:") else subject
                value = prefix + value[2:] if isinstance(value, str) and value.startswith("_:") else value
                if predicate == OWL.sameAs and isinstance(value, str):
                    self.same_as.append((subject, value))
                yield subject, predicate, value
        self._report_absent(table, absent)

    def _missing_row(self, term: Term) -> str | None:
        if isinstance(term, Literal) or not term.startswith(ROW):
            return None
        row = term.partition("#")[0]
        return None if row in self.rows else row

    def _report_absent(self, table: Table, absent: dict[str, str]) -> None:
        if not absent:
            return
        numbers: dict[str, int] = {}
        for subject, predicate, value in table.statements:
            if predicate == CKG.row and isinstance(value, Literal) and value.text.isdecimal():
                numbers.setdefault(subject, int(value.text))
                numbers.setdefault(subject.partition("#")[0], int(value.text))
        for row, referrer in absent.items():
            mention = mention_of(row)
            name = mention.name if mention else row
            number = None if is_blank(referrer) else numbers.get(referrer) or numbers.get(referrer.partition("#")[0])
            place = f"{table.file}, row {number}," if number else table.file
            self.findings.append(
                Finding(
                    Severity.WARNING,
                    f"{place} refers to '{name}', which has no row in {self.source.name}. "
                    "What it says of that name is left out.",
                    name=name,
                    values=(name,),
                    source=self.source.name,
                    row=number,
                    fix="Ingest the table that lists it, or correct the name.",
                )
            )
