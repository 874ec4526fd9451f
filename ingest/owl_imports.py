"""`owl:imports`, resolved among the files of one ingest and through Protégé's catalog. Nothing is ever fetched."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname
from xml.etree import ElementTree

from computekg.errors import InputError
from computekg.ingest.importing import Imported, holds_rdf
from computekg.ingest.readers.files import InputFile, Unpacker
from computekg.ingest.readers.rdf.reading import LOCAL_BASE, import_note
from computekg.rdf.terms import OWL, RDF

CATALOG = "catalog-v001.xml"

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"

Read = tuple[InputFile, Imported]


def follow_imports(
    reads: Sequence[Read], catalogs: Sequence[InputFile], unpacker: Unpacker, read: Callable[[InputFile], Imported]
) -> list[Read]:
    """`reads` and the files that they import, each once. `catalogs` are those that came in the ingest's zips."""
    reads = list(reads)
    if not any(imported.imports for _, imported in reads):
        return reads
    places = {_place(file) for file, _ in reads}
    declared = {iri for file, imported in reads for iri in _iris(file, imported)}
    # The list grows, so that imports of imports are followed too.
    for file, imported in reads:
        for iri in imported.imports:
            target = None if iri in declared else _in_catalog(iri, file, catalogs)
            if target and target not in places and not file.is_zipped and target.is_file():
                for found in filter(holds_rdf, unpacker.files(target)):
                    reads.append((found, more := read(found)))
                    places.add(target)
                    declared.update(_iris(found, more))
                    imported.notes.append(f"{file.shown}: imports {found.shown}, which was read too.")
            if target in places:
                declared.add(iri)
    for file, imported in reads:
        resolved = {import_note(file.shown, iri) for iri in imported.imports if iri in declared}
        imported.notes[:] = [note for note in imported.notes if note not in resolved]
    return reads


def _place(file: InputFile) -> Path:
    return (Path(file.folder, file.name) if file.is_zipped else file.path).resolve()


def _iris(file: InputFile, imported: Imported) -> Iterator[str]:
    """Those by which another file can import this one."""
    yield LOCAL_BASE + file.name
    yield _place(file).as_uri()
    for table in (*imported.tables, *imported.exports):
        for subject, predicate, value in table.statements if table.name == "graph" else ():
            if predicate == OWL.versionIRI or (value == OWL.Ontology and predicate == RDF.type):
                yield str(value) if predicate == OWL.versionIRI else subject


def _in_catalog(iri: str, file: InputFile, catalogs: Sequence[InputFile]) -> Path | None:
    """The local file that the catalog beside `file` gives for the IRI."""
    beside = _place(file).with_name(CATALOG)
    stored = next((found.path for found in catalogs if _place(found) == beside), beside)
    if not stored.is_file():
        return None
    try:
        catalog = ElementTree.parse(stored).getroot()
    except (ElementTree.ParseError, OSError, LookupError, ValueError) as error:
        raise InputError(f"{PurePosixPath(file.shown).with_name(CATALOG)}: cannot be read: {error}") from None
    entries = [(catalog, beside.as_uri())]
    rewrites = []
    for entry, above in entries:
        base = urljoin(above, entry.get(_XML_BASE, ""))
        entries += [(child, base) for child in entry]
        if entry.get("name") == iri:
            return _local(urljoin(base, entry.get("uri", "")))
        if (start := entry.get("uriStartString")) and iri.startswith(start):
            rewrites.append((len(start), urljoin(base, entry.get("rewritePrefix", "") + iri.removeprefix(start))))
    return _local(max(rewrites)[1]) if rewrites else None


def _local(address: str) -> Path | None:
    parts = urlsplit(address)
    is_local = parts.scheme == "file" and parts.netloc in ("", "localhost") and "\0" not in unquote(parts.path)
    return Path(url2pathname(parts.path)).resolve() if is_local else None
