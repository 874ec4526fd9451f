"""What a release does with a record that an earlier one wrote."""

from collections.abc import Callable

from computekg.collector import without_collection
from computekg.ingest.build.assemble import assemble, build, reason
from computekg.ingest.catalogue.loading import catalogue_tables
from computekg.ingest.changes import stated_facts
from computekg.progress import Progress
from computekg.reasoner.check.findings import Finding, Severity
from computekg.store.numbered import NumberedDataset
from computekg.store.record import EditionBasis, Record


def rebuild(record: Record, progress: Progress, say: Callable[[str], None]) -> NumberedDataset:
    """It never refuses: the record was accepted once, and its owner needs the graph in order to mend it."""
    say("Building the graph from the record with this release's rules. This is done once.")
    with without_collection():
        assembly = assemble(record, progress)
        graphs = stated_facts(assembly)
        built = reason(assembly, progress)
        graphs.add(built.dataset)
    if _contradictions(built.findings):
        say("These rules find contradictions in it: `computekg check --severity contradiction` lists them.")
    if _has_older_catalogue(record):
        say("The store has another release's starter catalogue. `computekg init` updates it, and loses nothing.")
    return graphs


def new_contradictions(findings: list[Finding], accepted: Record) -> list[Finding]:
    """Those that the accepted record lacks. One that only newer rules find must not block every other change."""
    found = _contradictions(findings)
    if not (found and accepted):
        return found
    known = set(map(_subject, _contradictions(build(accepted).findings)))
    return [finding for finding in found if _subject(finding) not in known]


def _contradictions(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.CONTRADICTION]


def _subject(finding: Finding) -> tuple[object, ...]:
    """Not its row or its wording, which a new edition may move."""
    return finding.iri, finding.property_iri, finding.axiom, finding.values


def _has_older_catalogue(record: Record) -> bool:
    held = [table for table in record if table.edition_basis is EditionBasis.BUILT_IN]
    sources = {table.source.name for table in held}
    ours = {table.sha256 for table in catalogue_tables() if table.source.name in sources}
    return {table.sha256 for table in held} != ours
