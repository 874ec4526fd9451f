"""Stored queries: one SELECT for each file, with its question in words and its typed parameters."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from computekg.errors import InputError, ParameterError
from computekg.queries.header import line_of, read_header
from computekg.queries.parameters import EntityIri, Parameter
from computekg.queries.template import FileFaultError, Place, Template
from computekg.rdf.terms import PREFIXES
from computekg.sparql.tokens import undeclared_prefixes

_SUFFIXES = (".rq", ".sparql")
_HEADER_LINE = re.compile(r"\A(?:\s*#\+.*)+")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


@dataclass(frozen=True)
class StoredQuery:
    name: str
    question: str
    note: str
    """What a reader of the answer must know."""
    covers: str | None
    """The kind of facility that it counts, where no `kind` parameter chooses one."""
    parameters: tuple[Parameter, ...]
    template: Template = field(repr=False)
    coverage_after: str | None = None
    """The column after which CSV has the coverage, so that columns added to the query do not move it."""

    @property
    def text(self) -> str:
        return self.template.text

    def bind(self, arguments: Mapping[str, Sequence[str]], entity_iri: EntityIri) -> str:
        """The query with each `$name` replaced by its values. A value is one term, whatever text it holds."""
        names = [parameter.name for parameter in self.parameters]
        for name in arguments:
            if name not in names:
                known = f"Its parameters are {', '.join(names)}" if names else "It takes none"
                raise ParameterError(name, f"the query {self.name} has no such parameter. {known}.")
        terms = {each.name: each.terms(arguments.get(each.name, ()), entity_iri) for each in self.parameters}
        return self.template.filled(terms)

    def examples(self) -> dict[str, Sequence[str]]:
        """Arguments that answer its question as it is put, so with no optional filter."""
        needed = (each for each in self.parameters if not each.optional)
        return {each.name: each.example or each.default for each in needed if each.example or each.default}

    def as_example(self, entity_iri: EntityIri) -> str:
        """SPARQL that runs anywhere as it is: no header, its prefixes declared, and its examples for parameters."""
        given = self.examples()
        terms = {
            each.name: each.terms(given[each.name], entity_iri) if each.name in given else []
            for each in self.parameters
        }
        body = _HEADER_LINE.sub("", self.template.filled(terms)).strip()
        used = undeclared_prefixes(self.text)
        return "".join(f"PREFIX {prefix}: <{base}>\n" for prefix, base in PREFIXES.items() if prefix in used) + body


def load_queries(*extra_dirs: Path) -> dict[str, StoredQuery]:
    """The built-in queries and those of these folders, by name. A name is the file's, without its extension."""
    paths: dict[str, Path] = {}
    folders = {Path(folder).resolve(): Path(folder) for folder in (Path(__file__).parent, *extra_dirs)}
    for path in (path for folder in folders.values() for path in _query_files(folder)):
        if paths.setdefault(path.stem, path) != path:
            raise InputError(f"{path}: there is already a stored query called {path.stem}. Rename the file.")
    return {name: read_query(paths[name]) for name in sorted(paths)}


def read_query(path: Path) -> StoredQuery:
    if not _NAME.fullmatch(path.stem):
        raise InputError(f"{path}: a stored query's name becomes an address, so use only letters, digits, - and _.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the file is not in UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    return parse_query(path.stem, text, str(path))


def parse_query(name: str, text: str, file: str) -> StoredQuery:
    try:
        header, template = read_header(text), Template(text)
        _check_slots(header.parameters, template)
    except FileFaultError as fault:
        raise InputError(f"{file}, line {fault.line}: {fault}.") from None
    question = header.question or name
    return StoredQuery(name, question, header.note, header.covers, header.parameters, template, header.coverage_after)


def _query_files(folder: Path) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from None
    return (entry for entry in entries if entry.suffix.lower() in _SUFFIXES and not entry.name.startswith("."))


def _check_slots(parameters: Sequence[Parameter], template: Template) -> None:
    declared = {parameter.name: parameter for parameter in parameters}
    for slot in template.slots:
        if slot.name not in declared:
            raise FileFaultError(slot.line, f"the header declares no ${slot.name}. For a variable, write ?{slot.name}")
        if declared[slot.name].is_list and slot.place is Place.TERM:
            raise FileFaultError(slot.line, f"a list stands alone in VALUES ?x {{ ${slot.name} }} or IN (${slot.name})")
    used = {slot.name for slot in template.slots}
    for name in declared:
        if name not in used:
            raise FileFaultError(line_of(name, template.text), f"the query never uses ${name}")
