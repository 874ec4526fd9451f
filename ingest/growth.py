"""The limit on how much a commit may infer. A chain of N links alone gives N²/2 dependencies."""

import math

from computekg.errors import LimitError
from computekg.ingest.build.assemble import Build, assemble, reason
from computekg.ingest.build.provenance import Provenance
from computekg.ingest.changes import stated_facts
from computekg.limits import Limits
from computekg.progress import Progress
from computekg.rdf.literals import number_of
from computekg.rdf.terms import compact
from computekg.reasoner.infer.inference import RunawayError
from computekg.store.local import LocalStore
from computekg.store.numbered import NumberedDataset
from computekg.store.record import Record

ALWAYS_ALLOWED = 1_000_000


def build_within(
    limits: Limits | None, record: Record, store: LocalStore, progress: Progress
) -> tuple[Build, Provenance, NumberedDataset]:
    """With the stated facts set aside. A store that is past the limit already is not held to it."""

    def attempt(most_inferred: float) -> tuple[Build, Provenance, NumberedDataset]:
        assembly = assemble(record, progress)
        graphs = stated_facts(assembly)
        return reason(assembly, progress, most_inferred, limits), assembly.provenance, graphs

    if limits is not None:
        try:
            return attempt(_most(limits, record))
        except RunawayError as runaway:
            if not _is_past(limits, store):
                raise _refusal(limits, record, runaway.predicate) from None
    return attempt(math.inf)


def _stated(record: Record) -> int:
    return sum(len(table.statements) for table in record)


def _most(limits: Limits, record: Record) -> float:
    return max(ALWAYS_ALLOWED, limits.inferred_ratio * _stated(record))


def _is_past(limits: Limits, store: LocalStore) -> bool:
    if not store.exists():
        return False
    with store.open_snapshot() as snapshot:
        ((count,),) = snapshot.select("SELECT (COUNT(*) AS ?n) { GRAPH graph:inferred { ?s ?p ?o } }")
    return (number_of(count) or 0) > _most(limits, store.record())


def _refusal(limits: Limits, record: Record, predicate: str) -> LimitError:
    subject = (
        f"Refused, and the store is unchanged: {_stated(record):,} statements would give over "
        f"{_most(limits, record):,.0f} inferred ones, most of them {compact(predicate)}. "
        "Look for a very long chain or a loop of links. The commit"
    )
    return limits.exceeded("inferred_ratio", subject)
