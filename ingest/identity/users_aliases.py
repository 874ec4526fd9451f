"""What users' aliases mean, judged against the entities that there would be without them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from computekg.ingest.identity.aliases import Aliases
from computekg.ingest.identity.mentions import StatedAlias
from computekg.ingest.identity.registry import Entity, Registry
from computekg.ontology.kinds import ANY_KIND, KINDS
from computekg.rdf.names import match_key
from computekg.reasoner.check.findings import Finding, Severity


class _End(NamedTuple):
    """One end of an alias, with an id turned into a name wherever the name says as much."""

    name: str
    entities: list[Entity]

    @property
    def kinds(self) -> list[str]:
        return sorted({entity.kind for entity in self.entities} - {ANY_KIND})


def interpret(stated: Iterable[StatedAlias], plain: Registry) -> tuple[Aliases, list[Finding]]:
    stated = list(stated)
    as_written = Aliases((alias.alias, alias.same_as, alias.kind) for alias in stated)
    entries: list[tuple[str, str, str]] = []
    rows: dict[str, str] = {}
    findings: list[Finding] = []
    first: dict[tuple[str, str], _End] = {}
    for alias in stated:
        other, proper = _end(alias.alias, alias.kind, plain), _end(alias.same_as, alias.kind, plain)
        earlier = first.setdefault((alias.kind, match_key(alias.kind, other.name)), proper)
        if cause := _why_unusable(other, proper, earlier):
            findings.append(_warning(alias, f"has no effect: {cause}"))
            continue
        if not proper.entities and not _is_known_otherwise(alias, as_written, plain):
            effect = "only changes a name" if other.entities else "has no effect yet"
            findings.append(_warning(alias, f"{effect}: no source names '{alias.same_as}'."))
        # An alias of no stated kind must not touch a namesake of another kind than its target's.
        entries += ((other.name, proper.name, kind) for kind in proper.kinds or [alias.kind])
        namesakes = [entity for entity in other.entities if entity.kind in (proper.kinds or KINDS)]
        if len(namesakes) == 1 and namesakes[0] not in proper.entities:
            rows.setdefault(namesakes[0].id, proper.name)
    return Aliases(entries, rows), findings


def _end(text: str, kind: str, plain: Registry) -> _End:
    found = plain.matches(kind, text)
    if len(found) == 1 and found[0] is plain.with_id(text):
        is_telling = plain.matches(found[0].kind, found[0].name) == found
        return _End(found[0].name if is_telling else found[0].id, found)
    return _End(text, found)


def _why_unusable(other: _End, proper: _End, earlier: _End) -> str | None:
    if earlier.name != proper.name and not (proper.entities and earlier.entities == proper.entities):
        return f"another alias says that it is '{earlier.name}'."
    if other.entities and proper.kinds and {ANY_KIND, *proper.kinds}.isdisjoint(e.kind for e in other.entities):
        return f"their kinds differ ({other.kinds[0]} and {proper.kinds[0]}), and kinds are linked, never merged."
    return None


def _is_known_otherwise(alias: StatedAlias, as_written: Aliases, plain: Registry) -> bool:
    def meanings() -> Iterator[str | None]:
        for kind in KINDS if alias.kind == ANY_KIND else [alias.kind]:
            yield as_written.meaning(kind, alias.same_as)
            yield plain.built_in.meaning(kind, alias.same_as)

    return alias.kind == "country" or any(meanings())


def _warning(alias: StatedAlias, cause: str) -> Finding:
    return Finding(
        Severity.WARNING,
        f"The alias '{alias.alias}' of '{alias.same_as}' {cause}",
        name=alias.alias,
        values=(alias.alias, alias.same_as),
        source=alias.source,
        row=alias.row,
        fix="`computekg search` shows the names, ids and kinds in the graph.",
    )
