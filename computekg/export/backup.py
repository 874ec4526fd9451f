"""The whole record as N-Quads, and back. Each table is a graph, and one more graph describes them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import BinaryIO

from computekg.errors import InputError
from computekg.rdf.literals import literal
from computekg.rdf.ntriples import batches, write_lines
from computekg.rdf.terms import BASE, CKG, DCTERMS, RDFS, XSD, compact
from computekg.rdf.triples import Graph, Literal, Triple
from computekg.store.layout import FORMAT_VERSION
from computekg.store.record import EditionBasis, Record, Source, Table, Tier

RECORD = BASE + "record"

Graphs = Mapping[str | None, Sequence[Triple]]

_BATCH = 50_000


def write_record(record: Record, out: BinaryIO) -> None:
    """The counts come first, so that a file cut at any line is seen to be short."""
    header = [(RECORD, CKG.formatVersion, literal(FORMAT_VERSION)), (RECORD, CKG.tableCount, literal(len(record)))]
    described = [triple for number, table in enumerate(record, 1) for triple in _description(table, number)]
    out.write(write_lines([*header, *described], RECORD).encode())
    for number, table in enumerate(record, 1):
        # A blank node's label holds for the whole file, but ours hold for one table.
        scoped = (_relabelled(triple, "_:", f"_:t{number}x") for triple in table.statements)
        for batch in batches(scoped, _BATCH):
            out.write(write_lines(batch, _table_graph(number)).encode())


def is_record(graphs: Graphs) -> bool:
    return any(graph == RECORD or (graph or "").startswith(RECORD + "/") for graph in graphs)


def restore_record(graphs: Graphs, name: str) -> Record:
    about = Graph(graphs.get(RECORD, ()))
    try:
        version = int(_required(about, RECORD, CKG.formatVersion))
        if version > FORMAT_VERSION:
            raise InputError(
                f"{name} has record format {version}, which is newer than this computekg can read "
                f"(format {FORMAT_VERSION}). Upgrade computekg."
            )
        count = int(_required(about, RECORD, CKG.tableCount))
        record = [_table(about, graphs, number) for number in range(1, count + 1)]
        if graphs.keys() - {RECORD, *map(_table_graph, range(1, count + 1))}:
            raise ValueError("it has statements that belong to none of its tables")
    except ValueError as error:
        raise InputError(f"{name} is an export of a record, but was cut short or altered: {error}.") from None
    return record


def _table_graph(number: int) -> str:
    return f"{RECORD}/table/{number}"


def _description(table: Table, number: int) -> Iterator[Triple]:
    node, source = _table_graph(number), table.source
    texts = {
        DCTERMS.source: source.name,
        CKG.tier: source.tier.value,
        DCTERMS.title: source.title,
        DCTERMS.rights: source.credit,
        DCTERMS.license: source.licence,
        CKG.sourceLink: source.url,
        RDFS.label: table.name,
        CKG.fileName: table.file,
        CKG.sha256: table.sha256,
        CKG.editionBasis: table.edition_basis.value,
    }
    yield from ((node, predicate, literal(text)) for predicate, text in texts.items() if text is not None)
    yield node, CKG.edition, Literal(table.edition.isoformat(), XSD.date)
    yield node, CKG.statementCount, literal(len(set(table.statements)))


def _table(about: Graph, graphs: Graphs, number: int) -> Table:
    node = _table_graph(number)
    source = Source(
        _required(about, node, DCTERMS.source),
        Tier(_required(about, node, CKG.tier)),
        title=about.text(node, DCTERMS.title),
        credit=about.text(node, DCTERMS.rights),
        licence=about.text(node, DCTERMS.license),
        url=about.text(node, CKG.sourceLink),
    )
    statements = [_relabelled(triple, f"_:t{number}x", "_:") for triple in graphs.get(node, ())]
    found, expected = len(set(statements)), int(_required(about, node, CKG.statementCount))
    if found != expected:
        raise ValueError(f"table {number} ({source.name}) has {found:,} statements and should have {expected:,}")
    return Table(
        source,
        name=_required(about, node, RDFS.label),
        file=_required(about, node, CKG.fileName),
        sha256=_required(about, node, CKG.sha256),
        edition=date.fromisoformat(_required(about, node, CKG.edition)),
        edition_basis=EditionBasis(_required(about, node, CKG.editionBasis)),
        statements=statements,
    )


def _required(about: Graph, node: str, predicate: str) -> str:
    text = about.text(node, predicate)
    if text is None:
        raise ValueError(f"{node.removeprefix(BASE)} has no {compact(predicate)}")
    return text


def _relabelled(triple: Triple, old: str, new: str) -> Triple:
    subject, predicate, value = triple
    if subject.startswith(old) and subject != old:
        subject = new + subject.removeprefix(old)
    if isinstance(value, str) and value.startswith(old) and value != old:
        value = new + value.removeprefix(old)
    return subject, predicate, value
