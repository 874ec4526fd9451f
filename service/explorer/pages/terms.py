"""The ontology: its trees, and a page for each class and property."""

from fastapi import Response

from computekg.analysis.glossary import TYPES, glossary_of
from computekg.errors import NotFoundError
from computekg.rdf.terms import BASE
from computekg.service.explorer.page_request import Link, PageRequest
from computekg.service.explorer.rendering import problem_page, render

_MOST_USES = 60


def trees_page(visit: PageRequest) -> Response:
    glossary = glossary_of(visit.index)
    links = [
        Link("Turtle", visit.href("/ontology.ttl")),
        Link("RDF/XML", visit.href("/ontology.owl")),
        Link("JSON-LD", visit.href("/ontology", format="jsonld")),
        Link("SHACL", visit.href("/ontology/shapes.ttl")),
    ]
    return render(visit, "terms", trees={word: glossary.tree(word) for word in TYPES.values()}, links=links)


def term_page(visit: PageRequest) -> Response:
    glossary = glossary_of(visit.index)
    try:
        entry = glossary.named(visit.request.path_params["name"])
    except NotFoundError as error:
        return problem_page(visit, error, "/terms/")
    uses = glossary.uses(entry, _MOST_USES)
    downloads = [Link(form.upper(), visit.href("/query", query=uses.query, download=form)) for form in ("json", "csv")]
    return render(
        visit,
        "term",
        entry=entry,
        parents=glossary.parents(entry),
        children=glossary.children(entry),
        axioms=glossary.axioms(entry),
        expectations=glossary.expectations(entry),
        uses=uses,
        base=BASE,
        credits=visit.index.sources.credits(visit.index.sources.by_name),
        links=[*downloads, Link("SPARQL", visit.href("/query", query=uses.query))],
    )
