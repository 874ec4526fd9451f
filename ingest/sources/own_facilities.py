"""A user's table of facilities."""

import re
from collections import Counter

from computekg.ingest.identity.countries import find_country, near_countries
from computekg.ingest.readers.columns import Column, choice, count, name, of_field, parsed, required, text
from computekg.ingest.readers.grid import CellError
from computekg.ingest.readers.layouts import Layout
from computekg.ingest.readers.problems import spans
from computekg.ingest.readers.sheets import Row, Sheet
from computekg.ingest.sources.name_lists import own_names, split_own_names
from computekg.ingest.statements import Node, TableWriter, Value, name_iri
from computekg.ontology.fields import FACILITY_FIELDS, Field
from computekg.ontology.kinds import ANY_KIND
from computekg.rdf.terms import CKG, INFRA

_COUNT = r"(?P<count>\d{1,3}(?:[,. ']\d{3}){1,4}|\d{1,15})"
_COUNT_FIRST = re.compile(rf"{_COUNT} ?[x×] ?(?P<chip>\S.*)")
_COUNT_LAST = re.compile(rf"(?P<chip>\S.*?) [x×] ?{_COUNT}")
_STATUSES = {
    "operational": (
        *("operating", "existing", "active", "live", "online", "running"),
        *("in service", "in operation", "in use", "production", "in production"),
    ),
    "planned": ("planning", "proposed", "announced", "ordered", "under construction", "construction", "building"),
    "decommissioned": ("retired", "closed", "shut down", "dismantled"),
}
_KINDS = {
    "cluster": ("GPU cluster", "AI cluster", "machine", "pod"),
    "site": ("data centre", "data center", "DC", "campus"),
    "hpc_system": ("HPC", "supercomputer"),
    "component": ("hall", "row", "rack", "node"),
}


def known_country(cell: str) -> str:
    if find_country(cell) is None:
        near = near_countries(cell)
        raise CellError(
            "is not a country's name or ISO code" + (f"; did you mean {' or '.join(near)}?" if near else "")
        )
    return cell


def _accelerators(cell: str) -> dict[str, int | None]:
    """Names, each perhaps with its count, as in `512 x H100; B200 x 64`."""
    chips: dict[str, int | None] = {}
    for piece in split_own_names(re.sub(r",(?!\d{3})", ";", cell)):
        if counted := _COUNT_FIRST.fullmatch(piece) or _COUNT_LAST.fullmatch(piece):
            chips[counted["chip"]] = (chips.get(counted["chip"]) or 0) + int(re.sub(r"\D", "", counted["count"]))
        elif re.fullmatch(r"[\d.,' ]+", piece):
            raise CellError("is a number, and this column names accelerators; call a column of counts gpu_count")
        else:
            chips.setdefault(piece, None)
    return chips


def _column(field: Field) -> Column[Value]:
    if field.property == CKG.status:
        return choice(_STATUSES, field.name, *field.headers)
    if field.property in (CKG.sector, CKG.certainty):
        return parsed(str.lower, field.name, *field.headers)
    # A user's own "Rank" is no place in the TOP500.
    return count(field.label) if field.property == CKG.rank else of_field(field)


NAME = required(
    name(
        *("name", "facility name", "facility", "cluster name", "cluster", "system name", "system", "machine"),
        *("site name", "site", "data center name", "data centre name", "data center", "data centre"),
    )
)
KIND = choice(_KINDS, "kind", "facility kind")
COUNTRY = parsed(known_country, "country", "country code", "country name", "nation", "land", "pays", "país")
LOCATION = text("location", "address", "city")
ACCELERATORS = parsed(
    _accelerators,
    *("accelerator", "accelerator type", "accelerator model", "GPU type", "GPU model", "chip type", "chip model"),
    *("GPU", "chip", "hardware"),
)
HOSTS = own_names("hosted_at", "hosted in", "hosted", "host site", "site", "data center", "data centre", "campus")
WHOLES = own_names("part_of", "parent", "belongs to")
DEPENDENCIES = own_names("depends_on", "dependencies", "dependency", "suppliers", "supplier")
LINKS = {
    (CKG.ownedBy, "organization"): own_names("owner", "owners", "owned by", "operator"),
    (CKG.usedBy, "organization"): own_names("user", "users", "used by", "tenant", "tenants", "customer", "customers"),
    (CKG.energyFrom, "organization"): own_names("energy_from", "energy supplier", "energy companies", "utility"),
    (CKG.inBuildout, "buildout"): own_names("buildout", "buildouts", "project"),
}
FIELDS = {field: _column(field) for field in FACILITY_FIELDS}
GPU_COUNT = next(column for field, column in FIELDS.items() if field.property == INFRA.hasGPUCount)

LAYOUT = Layout(
    "facilities",
    (NAME, KIND, COUNTRY, LOCATION, ACCELERATORS, HOSTS, WHOLES, DEPENDENCIES, *LINKS.values(), *FIELDS.values()),
)


def write(sheet: Sheet, writer: TableWriter) -> None:
    nodes = {row: writer.row(row[KIND] or "cluster", row.need(NAME), row.number) for row in sheet.rows}
    neighbours = _Neighbours(nodes)
    uses = Counter(node.iri for node in nodes.values())
    if repeated := spans(row.number for row, node in nodes.items() if uses[node.iri] > 1):
        sheet.note(f"rows with the same name and kind are one facility: row {repeated}.")
    fields = [(field, column) for field, column in FIELDS.items() if sheet.has(column)]
    for row, node in nodes.items():
        for field, column in fields:
            node.set(field, row[column])
        node.link(CKG.country, "country", row[COUNTRY])
        node.add(CKG.location, row[LOCATION])
        for (predicate, kind), names in LINKS.items():
            for other in row[names] or ():
                node.link(predicate, kind, other)
        _write_chips(row, node)
        for host in row[HOSTS] or ():
            node.state(CKG.hostedAt, neighbours.find(host, "site", node))
        for needed in row[DEPENDENCIES] or ():
            node.state(INFRA.dependsOn, neighbours.find(needed, ANY_KIND, node))
        for whole in row[WHOLES] or ():
            writer.node(neighbours.find(whole, ANY_KIND, node), cited_row=row.number).state(INFRA.hasPart, node.iri)


def _write_chips(row: Row, node: Node) -> None:
    chips, total = row[ACCELERATORS] or {}, row[GPU_COUNT]
    for chip, number in chips.items():
        if number is None and len(chips) == 1 and isinstance(total, int):
            number = total
        if number is None:
            node.link(CKG.runsOn, "accelerator", chip)
        else:
            node.chips(chip, number)
    if chips and None not in chips.values() and total is None:
        node.add(INFRA.hasGPUCount, sum(filter(None, chips.values())))


class _Neighbours:
    """A name in a cell means a row of the same table before it means anything else."""

    def __init__(self, nodes: dict[Row, Node]) -> None:
        self._rows: dict[str, dict[str, str]] = {}
        for row, node in nodes.items():
            self._rows.setdefault(row.need(NAME).casefold(), {})[row[KIND] or "cluster"] = node.iri

    def find(self, other: str, kind: str, asking: Node) -> str:
        rows = self._rows.get(other.casefold(), {})
        others = [iri for iri in rows.values() if iri != asking.iri]
        return rows.get(kind) or (others[0] if len(others) == 1 else name_iri(kind, other))
