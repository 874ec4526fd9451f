"""Hints on what would match nothing in silence: unknown terms, misspelt dates and ungrouped variables."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice

import pyoxigraph as ox

from computekg.rdf.terms import PREFIXES, XSD
from computekg.sparql.database import Database
from computekg.sparql.functions import period
from computekg.sparql.grouping import ungrouped
from computekg.sparql.parser import Node, Syntax

AS_WRITTEN = (
    "This query is beyond our parser, so it ran as written: arithmetic, casts and comparisons of dates "
    "can be unbound or inexact."
)

_VOCABULARIES = ("ckg", "infra")
_OURS = (*_VOCABULARIES, "id", "source", "graph")
_USUAL_GUESSES = {"name": "rdfs:label", "label": "rdfs:label", "datacenter": "ckg:Site", "datacentre": "ckg:Site"}
_BETWEEN_WORDS = re.compile(r"[-_]|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_DAY = re.compile("[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}")
_LIKE_A_DATE = re.compile("[0-9][0-9/.:+TZ -]{3,40}")
_DATE_FORMS = {
    XSD.date: "a day of the calendar, written as YYYY-MM-DD",
    XSD.dateTime: "a day and a time, written as YYYY-MM-DDThh:mm:ssZ",
    XSD.gYearMonth: "a month, written as YYYY-MM",
    XSD.gYear: "a year, written as YYYY",
}
_DATE_TYPES = {datatype.casefold(): datatype for datatype in _DATE_FORMS}
_MOST_HINTS = 5
_MOST_CHECKED = 500


def hints(syntax: Syntax, database: Database | None) -> tuple[str, ...]:
    """Without a database, only the ontology's terms are checked."""
    used: dict[str, tuple[str, str]] = {}
    unmatched = syntax.all("prologue", "construct_template")
    for node, iri in islice(syntax.iris.items(), _MOST_CHECKED):
        name = _prefixed(iri)
        if name and not any(part.start <= node.start < part.end for part in unmatched):
            used[iri] = name
    unknown = (name for iri, name in used.items() if not _exists(iri, name, database))
    of_terms = (_hint(prefix, local, database) for prefix, local in unknown)
    return tuple(dict.fromkeys(islice(chain(of_terms, _of_dates(syntax), _of_grouping(syntax)), _MOST_HINTS)))


def _of_grouping(syntax: Syntax) -> Iterator[str]:
    for clause, use in ungrouped(syntax):
        cure = f"Write an aggregate in its place, such as MAX({use})."
        for word in syntax.all("AS"):
            if (holder := word.parent) and holder.kind == "select_clause" and holder.start < use.start:
                at = holder.children.index(word)
                if holder.children[at + 1].variable == use.variable:
                    cure = f"Write {holder.children[at - 1].written:.200} in its place."
        yield f"{use} is unbound in {clause}, as it is neither grouped nor aggregated. {cure}"


def _of_dates(syntax: Syntax) -> Iterator[str]:
    for node in syntax.all("binary_expression"):
        if _DAY.fullmatch(text := node.written):
            yield f'{text} is a subtraction. For the date, write "{text}"^^xsd:date.'
    for node in syntax.all("rdf_literal"):
        text = node.children[0].written.strip("\"'")
        if not _LIKE_A_DATE.fullmatch(text):
            continue
        datatype = syntax.iri(node.children[-1]) or ""
        meant = _DATE_TYPES.get(datatype.casefold())
        is_compared = node.parent and node.parent.kind == "binary_expression" and node.parent.of_kind("var")
        if meant and meant != datatype:
            yield f"xsd:{datatype.partition('#')[2]} is no datatype. Did you mean xsd:{meant.partition('#')[2]}?"
        elif meant and not period(ox.Literal(text, datatype=ox.NamedNode(meant))):
            yield f'"{text}" is not {_DATE_FORMS[meant]}.'
        elif not _DAY.fullmatch(text) or len(node.children) > 1:
            continue
        elif is_compared and not syntax.all("STR"):
            yield f'"{text}" is text, which never compares with a date. For the date, write "{text}"^^xsd:date.'
        elif _cast_of(node, syntax) == XSD.dateTime:
            yield f'xsd:dateTime("{text}") is unbound, as it has no time of day. Write "{text}"^^xsd:date.'


def _cast_of(argument: Node, syntax: Syntax) -> str | None:
    call = argument.parent and argument.parent.parent
    return syntax.iri(call.children[0]) if call and call.kind == "function_call" else None


def _prefixed(iri: str) -> tuple[str, str] | None:
    for prefix in _OURS:
        if iri.startswith(base := PREFIXES[prefix]) and iri != base:
            return prefix, iri.removeprefix(base)
    return None


def _exists(iri: str, name: tuple[str, str], database: Database | None) -> bool:
    if database is not None and database.mentions(iri):
        return True
    if name[0] in _VOCABULARIES:
        return name in _vocabulary()
    # One of our own graphs is there even while it is empty.
    return database is None or name == ("graph", "findings")


@cache
def _vocabulary() -> list[tuple[str, str]]:
    from computekg.ontology.documents import ontology_triples

    names = (_prefixed(subject) for subject, _, _ in ontology_triples())
    return sorted({name for name in names if name and name[0] in _VOCABULARIES})


def _hint(prefix: str, local: str, database: Database | None) -> str:
    local = local[:100]
    known = _vocabulary()
    if database is not None and prefix in ("source", "graph"):
        known = sorted(filter(None, (_prefixed(graph.value) for graph in database.disk.named_graphs())))
    elif database is not None and prefix == "id":
        if called := database.ids_called(local):
            return f"id:{local} is not in the graph. Did you mean {' or '.join(f'id:{each}' for each in called)}?"
        known = [("id", each) for each in database.ids]
    near = _nearest(local, known) or (_nearest(local, _vocabulary()) if prefix == "id" else [])
    if prefix in _VOCABULARIES and local.casefold() in _USUAL_GUESSES:
        near = [_USUAL_GUESSES[local.casefold()]]
    missing = f"{prefix}:{local} is not in the {'ontology' if prefix in _VOCABULARIES else 'graph'}."
    return f"{missing} Did you mean {' or '.join(near)}?" if near else missing


def _nearest(local: str, known: Sequence[tuple[str, str]]) -> list[str]:
    """The same name under another prefix or in another case; else a slip; else names that hold its words."""
    from rapidfuzz import fuzz, process

    wanted, names = local.casefold().replace("_", "-"), [name.casefold() for _, name in known]

    def spelt_alike(least: int) -> list[int]:
        return [at for _, _, at in process.extract(wanted, names, scorer=fuzz.ratio, limit=1, score_cutoff=least)]

    def holding_its_words() -> list[int]:
        words = _words(local)
        found = (at for at, name in enumerate(names) if all(word in name for word in words))
        return sorted((at for at in found if words <= _words(known[at][1])), key=lambda at: (len(names[at]), names[at]))

    same = [at for at, (_, name) in enumerate(known) if name == local]
    found = same or spelt_alike(90) or holding_its_words() or spelt_alike(70)
    return [":".join(known[at]) for at in found[:3]]


def _words(name: str) -> set[str]:
    return {word.casefold() for word in _BETWEEN_WORDS.split(name)}
