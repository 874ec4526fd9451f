"""What the checks found."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from computekg.analysis.flat import columns_of
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.paging import page_of_rows
from computekg.analysis.parameters import AnyCase, Name, Page, one_of
from computekg.analysis.replies import Listing, Shape
from computekg.ontology.fields import FIELDS_BY_PROPERTY
from computekg.ontology.kinds import KINDS
from computekg.rdf.terms import local_name
from computekg.reasoner.check import findings
from computekg.reasoner.check.findings import Severity

NONE = "none"
"""As `property` or `source`, it stands for the findings that have none."""


class CheckParameters(Page):
    severity: Annotated[Severity, AnyCase] | None = Field(None, description="How grave it is", examples=["gap"])
    property: Name | None = Field(
        None, description="A property's name, a REST field's, or `none`", examples=["hasPowerCapacityMW"]
    )
    source: Name | None = Field(None, description="The source in which it was found, or `none`", examples=["catalogue"])
    entity: Name | None = Field(None, description="The id or name of the entity that it is about")
    kind: Annotated[str, one_of(KINDS)] | None = Field(
        None, description="The kind of the entity that it is about", examples=["cluster"]
    )
    current: Annotated[Literal["true", "false", "any"], AnyCase] = Field(
        "any", description="`false` is about planned, retired and superseded records, and `true` about all else"
    )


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
        is_none = params.source == NONE and NONE not in index.sources.by_name
        wanted["source"] = None if is_none else index.sources.named(params.source).name
    if params.entity:
        wanted["entity"] = index.directory.ids[index.filter_nodes("entity", [params.entity])[0]]
    if params.property:
        wanted["property"] = _property(index, params.property, found)
    if params.kind:
        ids = {index.directory.ids[node] for node in index.directory.of_kind(params.kind)}
        found = [finding for finding in found if finding.entity in ids]
    if params.current != "any":
        others = _not_current(index)
        found = [finding for finding in found if (finding.entity in others) == (params.current == "false")]
    return [finding for finding in found if all(getattr(finding, name) == value for name, value in wanted.items())]


@kept
def _not_current(index: Index) -> set[str]:
    """The ids of the facilities, components and services that are not current."""
    return {
        index.directory.ids[node]
        for table in index.all_tables.values()
        for node, is_current in zip(table.nodes, table.present.current.tolist(), strict=True)
        if not is_current
    }


def _property(index: Index, text: str, found: Sequence[findings.Finding]) -> str | None:
    if any(finding.property == text for finding in found):
        return text
    if text == NONE:
        return None
    declared = next((field.property for field in FIELDS_BY_PROPERTY.values() if field.name == text), None)
    return local_name(declared or index.relations.resolve(text, "property"))
