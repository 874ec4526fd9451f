"""Joining tables of one data set that call a row by different names."""

from collections.abc import Iterable, Mapping

from computekg.rdf.triples import Triple


def repointed(statements: Iterable[Triple], rows: Mapping[str, str]) -> list[Triple]:
    """The statements with each IRI in `rows`, and the IRIs of its parts, replaced."""

    def new(iri: str) -> str:
        row, mark, part = iri.partition("#")
        return rows[row] + mark + part if row in rows else iri

    return [(new(s), p, new(o) if isinstance(o, str) else o) for s, p, o in statements]
