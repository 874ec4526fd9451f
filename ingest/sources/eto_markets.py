"""What ETO's tables tell together: they name one another by id, and a market may have one provider."""

from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from computekg.ingest.sources.name_lists import is_placeholder
from computekg.ingest.sources.references import repointed
from computekg.ingest.statements import Mention, mention_of, row_iri
from computekg.rdf.literals import number_of
from computekg.rdf.terms import CKG, DCTERMS
from computekg.rdf.triples import Graph, Literal, Triple
from computekg.store.record import Record, Table


class _Provision(NamedTuple):
    iri: str
    provider: str
    kind: str
    """An "organization", "unnamed" firms, a "country", or a "concept" for a region such as Europe."""
    share: Decimal | None
    year: Decimal


def reference(kind: str, name: str | None, identifier: str) -> str:
    """A row of another table. Names differ between ETO's tables, so the id settles it once both are loaded."""
    return row_iri(kind, name or identifier, identifier)


def joined_markets(tables: dict[str, Table], _: Record) -> dict[str, Table]:
    by_id = {
        value.text: subject
        for table in tables.values()
        for subject, predicate, value in table.statements
        if predicate == DCTERMS.identifier and isinstance(value, Literal)
    }
    joined = {}
    for name, table in tables.items():
        statements = [statement for statement in table.statements if statement[1] != DCTERMS.identifier]
        nodes = {node for subject, _, value in statements for node in (subject, value) if isinstance(node, str)}
        rows = {
            node: by_id.get(mention.key, row_iri(mention.kind, mention.name))
            for node in nodes
            if (mention := mention_of(node)) and mention.key and not mention.part
        }
        statements = repointed(statements, rows)
        joined[name] = replace(table, statements=_with_providers(statements) if name == "provision" else statements)
    return joined


def _with_providers(statements: list[Triple]) -> list[Triple]:
    graph = Graph(statements)
    regional: set[str] = set()
    unnamed: set[str] = set()
    links: list[Triple] = []
    for provided, parts in graph.pairs(CKG.hasProvision).items():
        provisions = [_provision(graph, str(part)) for part in sorted(parts, key=str)]
        regional.update(provision.iri for provision in provisions if provision.kind == "concept")
        unnamed.update(provision.iri for provision in provisions if provision.kind == "unnamed")
        named = (provision.provider for provision in provisions if provision.kind in ("organization", "country"))
        links += [(provided, CKG.providedBy, provider) for provider in dict.fromkeys(named)]
        if sole := _sole_provider(provisions):
            links.append((provided, CKG.soleProvider, sole))
    # A provision without a provider stands for unnamed firms, so a region's share would be counted among theirs.
    kept = [
        (subject, predicate, value)
        for subject, predicate, value in statements
        if subject not in regional and value not in regional and not (predicate == CKG.provider and subject in unnamed)
    ]
    return kept + links


def _provision(graph: Graph, iri: str) -> _Provision:
    provider = str(graph.value(iri, CKG.provider))
    mention = mention_of(provider) or Mention("concept", "")
    kind = "unnamed" if mention.kind == "organization" and is_placeholder(mention.name) else mention.kind
    share, year = (number_of(graph.value(iri, predicate)) for predicate in (CKG.sharePercent, CKG.year))
    return _Provision(iri, provider, kind, share, year or Decimal(0))


def _sole_provider(provisions: list[_Provision]) -> str | None:
    """The named firm that has the whole of the latest year's market.

    Firms listed beside it with a negligible share are no way round it. Where no share is given,
    the firm must be the only one listed, with no second country to hint at others.
    """
    year = max(provision.year for provision in provisions)
    market = [provision for provision in provisions if provision.year == year]
    firms = [provision for provision in market if provision.kind in ("organization", "unnamed")]
    sharing = [firm for firm in firms if firm.share]
    if len(sharing) == 1 and (sharing[0].share or 0) >= 100:
        sole = sharing[0]
    elif len(firms) == 1 and firms[0].share is None and len(market) <= 2:
        sole = firms[0]
    else:
        return None
    return sole.provider if sole.kind == "organization" else None
