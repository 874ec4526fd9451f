"""What the checks found."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from computekg.analysis.flat import columns_of
from computekg.analysis.index.read_index import Index
from computekg.analysis.paging import page_of_rows
from computekg.analysis.parameters import AnyCase, Name, Page
from computekg.analysis.replies import Listing, Shape
from computekg.ontology.fields import FIELDS_BY_PROPERTY
from computekg.rdf.terms import local_name
from computekg.reasoner.check import findings
from computekg.reasoner.check.findings import Severity


class CheckParameters(Page):
    severity: Annotated[Severity, AnyCase] | None = Field(None, description="How grave it is", examples=["gap"])
    property: Name | None = Field(
        None, description="A property's name, or a REST field's", examples=["hasPowerCapacityMW"]
    )
    source: Name | None = Field(None, description="The source in which it was found", examples=["catalogue"])
    entity: Name | None = Field(None, description="The id or name of the entity that it is about")


class Finding(Shape):
    severity: Severity
    entity: str | None = Field(description="Its id")
    name: str | None
    property: str | None = Field(examples=["hasPowerCapacityMW"])
    message: str
    values: list[str]
    source: str | None
    row: int | None = Field(description="In the source's file, counting the header")
    axiom: str | None = Field(description="The rule that was broken, in words")
    fix: str | None

    @classmethod
    def of(cls, found: findings.Finding) -> "Finding":
        return cls(**{name: getattr(found, name) for name in _FINDING_FIELDS})


_FINDING_FIELDS = tuple(Finding.model_fields)


class FindingGroup(Shape):
    severity: Severity
    property: str | None
    source: str | None
    count: int


class Checks(Listing[Finding]):
    counts: dict[Severity, int] = Field(description="By severity, over all pages")
    groups: list[FindingGroup] = Field(description="By severity, property and source, over all pages")


def checks(index: Index, params: CheckParameters) -> Checks:
    return report(index, index.findings, params)


def report(index: Index, found: Sequence[findings.Finding], params: CheckParameters) -> Checks:
    """The reply for any findings, such as those of a second reasoner beside the stored ones."""
    chosen = filtered(index, found, params)
    groups = Counter((finding.severity, finding.property, finding.source) for finding in chosen)
    by_gravity = sorted(groups.items(), key=lambda group: (list(Severity).index(group[0][0]), -group[1]))
    return Checks(
        **index.stamp(sources=(source for _, _, source in groups if source)),
        total=len(chosen),
        items=[Finding.of(finding) for finding in page_of_rows(chosen, params, columns_of(Finding))],
        counts={level: sum(n for group, n in groups.items() if group[0] is level) for level in Severity},
        groups=[FindingGroup(severity=s, property=p, source=source, count=n) for (s, p, source), n in by_gravity],
    )


def filtered(index: Index, found: Sequence[findings.Finding], params: CheckParameters) -> list[findings.Finding]:
    wanted: dict[str, object] = {}
    if params.severity:
        wanted["severity"] = params.severity
    if params.source:
        wanted["source"] = index.sources.named(params.source).name
    if params.entity:
        wanted["entity"] = index.directory.ids[index.filter_nodes("entity", [params.entity])[0]]
    if params.property:
        wanted["property"] = _property(index, params.property, found)
    return [finding for finding in found if all(getattr(finding, name) == value for name, value in wanted.items())]


def _property(index: Index, text: str, found: Sequence[findings.Finding]) -> str:
    if any(finding.property == text for finding in found):
        return text
    declared = next((field.property for field in FIELDS_BY_PROPERTY.values() if field.name == text), None)
    return local_name(declared or index.relations.resolve(text, "property"))
