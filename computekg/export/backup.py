"""The whole record as N-Quads, and back. Each table is a graph, and one more graph describes them and the tags."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import partial
from typing import BinaryIO

from computekg.errors import InputError, ParameterError
from computekg.rdf.literals import literal
from computekg.rdf.ntriples import batches, write_lines
from computekg.rdf.terms import BASE, CKG, DCTERMS, RDFS, XSD, compact
from computekg.rdf.triples import Graph, Literal, Triple
from computekg.store.commits import Commit, described, stored
from computekg.store.layout import is_commit_id
from computekg.store.record import EditionBasis, Record, Source, Table, Tier
from computekg.store.tags import Tag, record_fingerprint, require_valid_name

RECORD = BASE + "record"

Graphs = Mapping[str | None, Sequence[Triple]]

_BATCH = 50_000
FORMAT_VERSION = 2
"""Format 1 has no tags and no fingerprint, and the release that reads only that would ignore retractions."""
_TAGS = RECORD + "/tags"


class Backup(list[Table]):
    """A restored record, with the tags that came with it."""

    tags: Sequence[Tag] = ()
    is_edited: bool | None = None
    """Whether its tables differ from those that were exported. None for format 1, which cannot tell."""


def write_record(record: Record, out: BinaryIO, tags: Sequence[Tag] = ()) -> None:
    """The counts come first, so that a file cut at any line is seen to be short."""
    header: list[Triple] = [
        (RECORD, CKG.formatVersion, literal(FORMAT_VERSION)),
        (RECORD, CKG.tableCount, literal(len(record))),
        (RECORD, CKG.sha256, literal(record_fingerprint(record))),
        (_TAGS, DCTERMS.extent, literal(len(tags))),
    ]
    numbers = {_key(table): number for number, table in enumerate(record, 1)} if tags else {}
    tables = list(record)
    for table in (table for tag in tags for table in tag.commit.tables):
        if _key(table) not in numbers:
            tables.append(table)
            numbers[_key(table)] = len(tables)
    for number, tag in enumerate(tags, 1):
        header += _tag_description(tag, number, [numbers[_key(table)] for table in tag.commit.tables])
    about = [triple for number, table in enumerate(tables, 1) for triple in _description(table, number)]
    out.write(write_lines([*header, *about], RECORD).encode())
    for number, table in enumerate(tables, 1):
        # A blank node's label holds for the whole file, but ours hold for one table.
        scoped = (_relabelled(triple, "_:", f"_:t{number}x") for triple in table.statements)
        for batch in batches(scoped, _BATCH):
            out.write(write_lines(batch, _table_graph(number)).encode())


def is_record(graphs: Graphs) -> bool:
    return any(graph == RECORD or (graph or "").startswith(RECORD + "/") for graph in graphs)


def restore_record(graphs: Graphs, name: str) -> Backup:
    about = Graph(graphs.get(RECORD, ()))
    try:
        version = int(_required(about, RECORD, CKG.formatVersion))
        if version > FORMAT_VERSION:
            raise InputError(
                f"{name} has record format {version}, which is newer than this computekg can read "
                f"(format {FORMAT_VERSION}). Upgrade computekg."
            )
        count = int(_required(about, RECORD, CKG.tableCount))
        tables = _Tables(about, graphs)
        record = Backup(tables[number] for number in range(1, count + 1))
        if version > 1:
            record.is_edited = record_fingerprint(record) != _required(about, RECORD, CKG.sha256)
            numbers = range(1, int(_required(about, _TAGS, DCTERMS.extent)) + 1)
            record.tags = [_tag(about, tables, number) for number in numbers]
        if graphs.keys() - {RECORD, *map(_table_graph, tables)}:
            raise ValueError("it has statements that belong to none of its tables")
    except (ValueError, ParameterError) as error:
        raise InputError(f"{name} is an export of a record, but was cut short or altered: {error}.") from None
    return record


class _Tables(dict[int, Table]):
    """By number. The record and its tags share most of them."""

    def __init__(self, about: Graph, graphs: Graphs) -> None:
        self._about, self._graphs = about, graphs

    def __missing__(self, number: int) -> Table:
        return self.setdefault(number, _table(self._about, self._graphs, number))


def _key(table: Table) -> str:
    return repr((described(table), stored(table).digest))


def _tag_description(tag: Tag, number: int, tables: list[int]) -> Iterator[Triple]:
    texts = {
        RDFS.label: tag.name,
        DCTERMS.issued: tag.time.isoformat(),
        DCTERMS.conformsTo: tag.rules,
        CKG.sha256: tag.fingerprint,
        DCTERMS.identifier: tag.commit.id,
        DCTERMS.created: tag.commit.time.isoformat(),
        DCTERMS.description: tag.commit.message,
        DCTERMS.tableOfContents: " ".join(map(str, tables)),
    }
    return ((f"{_TAGS}/{number}", predicate, literal(text)) for predicate, text in texts.items())


def _tag(about: Graph, tables: _Tables, number: int) -> Tag:
    text = partial(_required, about, f"{_TAGS}/{number}")
    name, commit_id = text(RDFS.label), text(DCTERMS.identifier)
    require_valid_name(name)
    record = tuple(tables[int(table)] for table in text(DCTERMS.tableOfContents).split())
    if not is_commit_id(commit_id) or record_fingerprint(record) != text(CKG.sha256):
        raise ValueError(f"the tag {name} does not have the record that its fingerprint names")
    made, tagged = (datetime.fromisoformat(text(when)).astimezone(UTC) for when in (DCTERMS.created, DCTERMS.issued))
    commit = Commit(commit_id, made, text(DCTERMS.description), record)
    return Tag(name, commit, tagged, text(DCTERMS.conformsTo), text(CKG.sha256))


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
