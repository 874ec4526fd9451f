"""One request for a page: what was asked, and the addresses that lead on from it."""

from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, urlencode

from fastapi import Request

from computekg.analysis.answers.estate import component_row, type_of_member
from computekg.analysis.parameters import FacilityFilters
from computekg.analysis.replies import Named
from computekg.analysis.selection import Criteria, iso_codes
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.rdf.literals import NUMBER_TYPES, float_of, plain_text
from computekg.rdf.terms import CKG, INFRA, XSD, compact
from computekg.rdf.triples import Literal, Term
from computekg.service.explorer.columns import CAPACITY, COUNT, leading_measure
from computekg.service.explorer.wording import is_web_address, labels_by_name
from computekg.service.http.state import base_url, path_prefix, session_of, tag_of
from computekg.store.record import Tier
from computekg.wording import figure


class Link(NamedTuple):
    label: str
    href: str | None


class PageRequest:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.session = session_of(request)
        self.index = self.session.index
        self.base_url = base_url(request)
        self._prefix = path_prefix(request)
        self.path: str = request.scope["path"].removeprefix(self._prefix)
        self.tag = tag_of(request)
        self.given: dict[str, list[str]] = {}
        """The parameters, without those that a form sent empty."""
        for name, value in request.query_params.multi_items():
            if value.strip():
                self.given.setdefault(name, []).append(value.strip())

    def value(self, name: str, default: str = "") -> str:
        return self.given.get(name, [default])[0]

    def href(self, path: str, given: Mapping[str, object] | None = None, /, **more: object) -> str:
        """An address of ours. A parameter that is None is left out, and a list repeats it."""
        if self.tag and not path.startswith(("/static/", "/docs")):
            given = {"at": self.tag.name, **(given or {})}
        parameters = {name: value for name, value in {**(given or {}), **more}.items() if value is not None}
        return f"{self._prefix}{quote(path, safe='/:')}?{urlencode(parameters, doseq=True)}".removesuffix("?")

    def here(self, **changes: object) -> str:
        """This view with other parameters, from its first row."""
        return self.href(self.path, {**self.given, "offset": None, **changes})

    def instead(self, complaint: str, name: str) -> str:
        """This view with `name` for the value that a complaint quotes."""
        given = self.given.items()
        return self.href(self.path, {key: [name if f"'{v}'" in complaint else v for v in own] for key, own in given})

    def entity(self, entity_id: str) -> str:
        """A link can lead to a class, which stands by its prefixed name where an id would."""
        return self.href(f"/terms/{entity_id}" if ":" in entity_id else f"/id/{entity_id}")

    def named(self, name: str) -> Named | None:
        found = self.index.directory.matches(name)
        return self.index.directory.named(found[0]) if found else None

    @cached_property
    def countries(self) -> dict[str, Named]:
        """By ISO code, in the order of their names."""
        found = ((code, self.index.directory.named(node)) for node, code in iso_codes(self.index).items())
        return dict(sorted(found, key=lambda country: country[1].name))

    @cached_property
    def labels(self) -> dict[str, str]:
        return labels_by_name(self.index.relations.labels)

    @cached_property
    def own_sources(self) -> list[str]:
        return self.index.sources.users

    @property
    def is_starter(self) -> bool:
        """Whether no public data set is loaded yet."""
        return all(source.tier != Tier.PUBLIC for source in self.index.sources.by_name.values())

    @cached_property
    def has_estate(self) -> bool:
        """Whether a user has stated any component or service."""
        return any(name in self.own_sources for name in self.index.sources.of_kinds("component", "service"))

    @cached_property
    def leading_kind(self) -> str:
        """The newest kind of facility among those whose size is best known."""

        def standing(kind: str) -> tuple[bool, bool, bool, str]:
            whole = Criteria(self.index, FacilityFilters()).select(kind).tally()
            measure, newest = leading_measure(whole), self.index.histories[kind].data_through
            return whole.count > 0, measure != COUNT, measure == CAPACITY[0], newest or ""

        return max(FACILITY_KINDS, key=standing)

    def open_on_leading_kind(self) -> None:
        """Only for a bare address. One with parameters means what it does in REST."""
        if not self.given and self.leading_kind != FacilityFilters().kind:
            self.given["kind"] = [self.leading_kind]

    def place(self, entity: Named) -> str | None:
        """Where a component is, if another has its name."""
        if entity.kind != "component" or len(self.index.directory.matches(entity.name, ["component"])) < 2:
            return None
        return next(iter(component_row(self.index, self.index.node(entity.id)).part_of), None)

    def type_of(self, entity: Named) -> str:
        return type_of_member(self.index, self.index.node(entity.id))

    def later_chips(self, entity_id: str) -> list[tuple[Named, date]]:
        """For a facility that has no chips yet, those that a source names for it, each with its first day."""
        directory = self.index.directory
        return [
            (directory.named(chip), day)
            for node in directory.matches(entity_id, self.index.histories)
            for chip, day in self.index.histories[directory.kinds[node]].first_chips(node)
        ]

    def term(self, term: Term | None, column: str = "") -> Link:
        """An RDF term as a table shows it: an entity by its name, a class by its prefixed name, a value as it reads."""
        if isinstance(term, Literal):
            # Stored queries give entities by their ids, in columns such as `id` and `owner_id`.
            if column.rpartition("_")[2] == "id" and (named := self.named(term.text)) and named.id == term.text:
                return Link(named.id, self.entity(named.id))
            return Link(_value(term), term.text if term.datatype == XSD.anyURI and is_web_address(term.text) else None)
        directory = self.index.directory
        if (node := directory.entity(term)) is not None:
            return Link(directory.names[node], self.entity(directory.ids[node]))
        name = compact(term).strip("<>") if term else ""
        return Link(name, self.entity(name) if term and term.startswith((CKG.base, INFRA.base)) else None)


def _value(literal: Literal) -> str:
    value = float_of(literal) if literal.datatype in NUMBER_TYPES else None
    is_year = value is not None and literal.text.isdecimal() and 1900 <= value <= 2100
    return plain_text(literal) if value is None or is_year else figure(value, 6)
