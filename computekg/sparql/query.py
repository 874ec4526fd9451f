"""An untrusted query and its result, as they pass between the pool and a worker."""

from typing import Literal, NamedTuple

from computekg.errors import ComputekgError, QueryError
from computekg.limits import Limits

RESULTS_JSON = "application/sparql-results+json"
RESULTS_XML = "application/sparql-results+xml"
CSV = "text/csv"
TSV = "text/tab-separated-values"
TURTLE = "text/turtle"
N_TRIPLES = "application/n-triples"
N_QUADS = "application/n-quads"
TRIG = "application/trig"
RDF_XML = "application/rdf+xml"
JSON_LD = "application/ld+json"

NOT_A_QUERY = "This is a SPARQL update, not a query. Use `computekg update`, or POST it as application/sparql-update."

Form = Literal["select", "ask", "construct", "describe"]


class Query(NamedTuple):
    """Only a worker may parse the text, so a query names a media type for each kind of result that it might have."""

    text: str
    results_format: str | None = RESULTS_JSON
    """For SELECT and ASK. None refuses those forms."""
    graph_format: str | None = TURTLE
    """For CONSTRUCT and DESCRIBE. None refuses those forms."""
    base_iri: str | None = None
    default_graphs: tuple[str, ...] = ()
    """With `named_graphs`, the dataset. If either is given, the two replace the query's FROM clauses."""
    named_graphs: tuple[str, ...] = ()

    @property
    def has_dataset(self) -> bool:
        return bool(self.default_graphs or self.named_graphs)

    is_update: bool = False
    """For vetting only. A worker never runs an update."""

    def format_for(self, form: Form) -> str:
        chosen = self.graph_format if gives_graph(form) else self.results_format
        if chosen is None:
            raise UnsuitableFormatError(f"None of the formats asked for can hold the result of {form.upper()}.")
        return chosen


class QueryResult(NamedTuple):
    form: Form
    media_type: str
    body: bytes
    repeatable: bool
    """False if the same snapshot may answer otherwise next time, as with NOW() or RAND()."""
    hints: tuple[str, ...] = ()
    """Likely mistakes in a query that ran all the same."""


class Job(NamedTuple):
    query: Query
    limits: Limits
    directory: str | None = None
    """The snapshot's database. Without one the worker only vets the query, and gives an empty body."""
    keep_open: bool = True
    """Otherwise the database is opened for this job alone, beside the one that the worker keeps."""
    graph_memory: float = 0
    """The bytes that the worker may spend on a copy of the default graph."""
    stamp: int | None = None
    """Of the database when it was checked. An update's draft has none."""


class Outcome(NamedTuple):
    result: QueryResult | ComputekgError
    bloated: bool
    """The worker holds much memory that it will not give back, and should be replaced."""


class UnsuitableFormatError(QueryError):
    """The result cannot be written in any format that was asked for."""


class WorkerLostError(ComputekgError):
    """The worker was stopped through no known fault of the query, which may be tried again."""


def answer(job: Job) -> Outcome:
    """What the pool asks a worker to call. It stands here so that only workers import the parser and its state."""
    from computekg.sparql.worker import EVALUATOR

    return EVALUATOR.answer(job)


def gives_graph(form: Form) -> bool:
    return form in ("construct", "describe")
