"""The questions, each as a REST request and as SPARQL.

A peer is asked only for the few columns that are compared. It gets the inferred `dependsOn` links ready made, the most
selective pattern first, and none of the rules of a total that the generated data does not need. `WORDINGS` ask as
people write instead: the class first, and with no subquery.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from random import Random
from string import Template
from typing import Any
from urllib.parse import quote

from benchmarks.generator import COUNTRIES, World
from computekg.rdf.terms import PREFIXES

Case = Mapping[str, str]
Rows = list[tuple[Any, ...]]

ROUND = 5
_MOST_ROUNDS = 600
# The 10th, 30th, … 90th percentile of facilities by their country's size, the median first.
_COUNTRIES = [COUNTRIES[place].lower() for place in (3, 0, 8, 1, 20)]


@dataclass(frozen=True)
class Question:
    name: str
    rest: str
    columns: tuple[str, ...]
    sparql: str
    cases: Callable[[World, Random], Iterator[Case]]
    virtuoso: str | None = None
    """Where Virtuoso has a faster way to the same answer."""
    part: str | None = "items"
    """The field of the REST reply that holds the rows; None for the reply itself."""

    def rounds(self, world: World) -> list[list[Case]]:
        """No case comes twice, and each round has the same mix of large and small answers."""
        cases = list(islice(self.cases(world, Random(self.name)), ROUND * _MOST_ROUNDS))
        return [cases[start : start + ROUND] for start in range(0, len(cases), ROUND)]

    def rest_target(self, case: Case) -> str:
        return "/api/v1/" + Template(self.rest).substitute({name: quote(value) for name, value in case.items()})

    def query(self, case: Case, for_virtuoso: bool = False) -> str:
        text = Template((for_virtuoso and self.virtuoso) or self.sparql).substitute(case)
        used = (f"PREFIX {prefix}: <{base}>" for prefix, base in PREFIXES.items() if f" {prefix}:" in text)
        return " ".join([*used, *text.split()])

    def rest_rows(self, body: bytes) -> Rows:
        reply = json.loads(body)
        found = reply[self.part] if self.part else reply
        return [
            tuple(row[column] for column in self.columns) for row in (found if isinstance(found, list) else [found])
        ]

    def sparql_rows(self, body: bytes) -> Rows:
        rows = json.loads(body)["results"]["bindings"]
        return [tuple(_value(row.get(column)) for column in self.columns) for row in rows]


def _value(term: Mapping[str, str] | None) -> str | float | None:
    if term is None:
        return None
    is_number = term.get("datatype", "").endswith(("#integer", "#decimal", "#double"))
    return float(term["value"]) if is_number else term["value"]


def same_rows(ours: Rows, theirs: Rows) -> bool:
    return len(ours) == len(theirs) and all(
        _same(a, b) for one, other in zip(ours, theirs, strict=True) for a, b in zip(one, other, strict=True)
    )


def _same(ours: object, theirs: object) -> bool:
    """A sum of no known value is null to us and 0 in SPARQL."""
    if isinstance(theirs, float) and isinstance(ours, int | float | None):
        return math.isclose(ours or 0, theirs, rel_tol=1e-9)
    return ours == theirs


def _slug(name: str) -> str:
    return name.lower().replace(" ", "-")


def _filters(world: World, random: Random) -> Iterator[Case]:
    """The least power is between two stated values, so that no engine's rounding decides."""
    firms = (world.vendors, world.foundries, world.memory_makers, world.toolmakers, world.packagers)
    for number, step in enumerate(random.sample(range(100_000), ROUND * _MOST_ROUNDS)):
        yield {
            "country": _COUNTRIES[number % ROUND],
            "supplier": _slug(firms[number % ROUND].names[0]),
            "least": f"0.0{step:05}5",
        }


def _words(world: World, random: Random) -> Iterator[Case]:
    return ({"word": town.lower()} for town in random.sample(world.towns, len(world.towns)))


def _beginnings(world: World, random: Random) -> Iterator[Case]:
    beginnings = sorted({town[:length].lower() for town in world.towns for length in range(5, len(town))})
    return ({"word": word} for word in random.sample(beginnings, len(beginnings)))


def _clusters(world: World, random: Random) -> Iterator[Case]:
    names = [row.name for row in world.facilities if row.kind == "cluster"]
    return ({"id": f"cluster-{_slug(name)}"} for name in random.sample(names, len(names)))


_POWER = "?f infra:hasPowerCapacityMW ?power_mw . FILTER(?power_mw >= $least)"
_CURRENT = "?f a ckg:Cluster ; ckg:isCurrent true ."
_IN_COUNTRY = "?f ckg:country id:country-$country ."
# Each invented chip has one supplier in a role, so what is affected is also lost.
_EXPOSED = "?f ckg:criticallyDependsOn id:$supplier ."
_SUMS = "(COUNT(*) AS ?count) (SUM(?mw) AS ?power_mw)"
_MW = _POWER.replace("?power_mw", "?mw")


def _ten_largest(patterns: str) -> str:
    """Breaking ties among the first fifty only is right for this data, and three times faster in Virtuoso."""
    return f"""SELECT ?id ?name ?power_mw {{
        {{ SELECT ?f ?power_mw {{ {patterns} }} ORDER BY DESC(?power_mw) LIMIT 50 }}
        ?f ckg:id ?id ; rdfs:label ?name }} ORDER BY DESC(?power_mw) ?id LIMIT 10"""


def _ten_foremost(test: str) -> str:
    return f"""SELECT ?id ?name {{ ?f rdfs:label ?name . {test} ?f a ckg:Cluster ; ckg:id ?id ; ckg:isCurrent ?current
        OPTIONAL {{ ?f ckg:h100Equivalents ?h100 }} OPTIONAL {{ ?f infra:hasGPUCount ?gpus }}
        OPTIONAL {{ ?f infra:hasPowerCapacityMW ?mw }} }}
        ORDER BY DESC(?current) DESC(COALESCE(?h100, -1)) DESC(COALESCE(?gpus, -1)) DESC(COALESCE(?mw, -1))
        STRLEN(?name) ?id LIMIT 10"""


_RANKED = ("id", "name", "power_mw")
_LARGEST = "min_power_mw=$least&sort=-power_mw&limit=10"

QUESTIONS: Sequence[Question] = (
    Question("rank", f"facilities?{_LARGEST}", _RANKED, _ten_largest(f"{_POWER} {_CURRENT}"), _filters),
    Question(
        "rank in a country",
        f"facilities?country=$country&{_LARGEST}",
        _RANKED,
        _ten_largest(f"{_IN_COUNTRY} {_POWER} {_CURRENT}"),
        _filters,
    ),
    Question(
        "totals by country",
        "totals?by=country&min_power_mw=$least&sort=-power_mw",
        ("key", "count", "power_mw"),
        f"""SELECT ?key ?count ?power_mw {{
            {{ SELECT ?c {_SUMS} {{ {_MW} {_CURRENT} OPTIONAL {{ ?f ckg:country ?c }} }} GROUP BY ?c }}
            BIND(UCASE(STRAFTER(STR(?c), "country-")) AS ?key) }} ORDER BY DESC(?power_mw) ?key""",
        _filters,
    ),
    Question(
        "totals in a country",
        "totals?country=$country&min_power_mw=$least",
        ("count", "power_mw"),
        f"SELECT {_SUMS} {{ {_IN_COUNTRY} {_MW} {_CURRENT} }}",
        _filters,
        part="sum",
    ),
    Question(
        "impact, summed",
        "impact/$supplier?min_power_mw=$least&limit=0",
        ("count", "power_mw"),
        f"SELECT {_SUMS} {{ {_EXPOSED} {_MW} {_CURRENT} }}",
        _filters,
        part="affected",
    ),
    Question(
        "impact in a country",
        f"impact/$supplier?country=$country&{_LARGEST}",
        _RANKED,
        _ten_largest(f"{_IN_COUNTRY} {_EXPOSED} {_POWER} {_CURRENT}"),
        _filters,
    ),
    Question(
        "search for a word",
        "search?q=$word&kind=cluster&limit=10",
        ("id", "name"),
        _ten_foremost('FILTER(REGEX(?name, "$word", "i"))'),
        _words,
        virtuoso=_ten_foremost("""?name bif:contains "'$word'" ."""),
    ),
    Question(
        "search as you type",
        "search?q=$word&kind=cluster&limit=10",
        ("id", "name"),
        _ten_foremost('FILTER(REGEX(?name, "(^| )$word", "i"))'),
        _beginnings,
        virtuoso=_ten_foremost("""?name bif:contains "'$word*'" ."""),
    ),
)


def _other_filters(digit: int) -> Callable[[World, Random], Iterator[Case]]:
    """So that no REST request repeats another question's."""
    return lambda world, random: ({**case, "least": f"{case['least']}{digit}"} for case in _filters(world, random))


def _filters_in(countries: Mapping[str, str], digit: int) -> Callable[[World, Random], Iterator[Case]]:
    return lambda world, random: (
        {**case, "country": code, "name": countries[code]}
        for case, code in zip(_other_filters(digit)(world, random), cycle(countries))
    )


def _middling_owners(world: World, random: Random) -> Iterator[Case]:
    """Those around the median by size."""
    owners = world.owners.names[len(world.owners.names) // 2 - ROUND // 2 :][:ROUND]
    return ({**case, "owner": _slug(owner)} for case, owner in zip(_filters(world, random), cycle(owners)))


# Each has about 1% of the facilities, and the largest over a fifth.
_SMALL = {"ie": "Ireland", "es": "Spain", "pl": "Poland", "il": "Israel", "cl": "Chile"}
_LARGE = {"us": "United States"}
_NAMED = f"SELECT ?id ?name ?power_mw {{ {_CURRENT} ?f ckg:id ?id ; rdfs:label ?name . {_POWER}"
_TOP_TEN = "} ORDER BY DESC(?power_mw) ?id LIMIT 10"
_BY_COUNTRY, _IN_A_COUNTRY = QUESTIONS[2:4]

RANKINGS_AND_GROUPINGS = (
    Question("rank, class first", QUESTIONS[0].rest, _RANKED, f"{_NAMED} {_TOP_TEN}", _other_filters(1)),
    replace(
        _BY_COUNTRY,
        name="totals by country, class first",
        sparql=f"""SELECT ?key {_SUMS} {{ {_CURRENT} {_MW} OPTIONAL {{ ?f ckg:country ?c }} }}
            GROUP BY (UCASE(STRAFTER(STR(?c), "country-")) AS ?key) ORDER BY DESC(?power_mw) ?key""",
        cases=_other_filters(2),
    ),
)
_COUNTRY_LAST = (
    Question(
        "rank, country's name last",
        QUESTIONS[1].rest,
        _RANKED,
        f'{_NAMED} ?f ckg:country ?c . ?c rdfs:label "$name" {_TOP_TEN}',
        _filters_in(_SMALL, 5),
    ),
    Question(
        "rank, country last", QUESTIONS[1].rest, _RANKED, f"{_NAMED} {_IN_COUNTRY} {_TOP_TEN}", _filters_in(_SMALL, 3)
    ),
    replace(
        _IN_A_COUNTRY,
        name="count, country last",
        # No sum: a small graph lacks some of these countries, and Virtuoso leaves a sum of no rows unbound.
        columns=("count",),
        sparql=f"SELECT (COUNT(*) AS ?count) {{ {_CURRENT} {_MW} {_IN_COUNTRY} }}",
        cases=_filters_in(_SMALL, 4),
    ),
)
SELECTIVE_LAST = (
    *_COUNTRY_LAST,
    Question(
        "rank, owner last",
        f"facilities?owner=$owner&{_LARGEST}",
        _RANKED,
        f"{_NAMED} ?f ckg:ownedBy id:$owner . {_TOP_TEN}",
        _middling_owners,
    ),
)
# The same words, where the last pattern is hardly selective and the rows that pass it must all be read.
LARGEST_LAST = tuple(
    replace(question, name=question.name.replace("country", "largest country"), cases=_filters_in(_LARGE, digit))
    for digit, question in enumerate(_COUNTRY_LAST, 6)
)
WORDINGS = (*RANKINGS_AND_GROUPINGS, *SELECTIVE_LAST, *LARGEST_LAST)

LOOKUP = Question(
    "lookup",
    "entities/$id",
    ("name", "status", "gpu_count", "power_mw"),
    """SELECT ?name ?status ?gpu_count ?power_mw { id:$id rdfs:label ?name ; ckg:status ?status
        OPTIONAL { id:$id infra:hasGPUCount ?gpu_count } OPTIONAL { id:$id infra:hasPowerCapacityMW ?power_mw } }""",
    _clusters,
    part=None,
)
