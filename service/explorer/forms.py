"""The controls of forms. Their names are those of REST's parameters."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from computekg.analysis.parameters import Parameters
from computekg.analysis.questions import QUESTIONS
from computekg.analysis.replies import Reply
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.service.explorer.answers import Answer
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.wording import sentence, spaced
from computekg.service.rest.query_string import documented_parameters
from computekg.wording import kind_name


class Control(NamedTuple):
    name: str
    label: str
    hint: str = ""
    choices: Mapping[str, str] | None = None
    """Each value's label. The empty value stands for the default."""
    suggests: str | None = None
    """The kind of entity whose names are offered while typing; empty for any."""
    boxes: int = 1
    """How many are drawn at least."""


class Box(NamedTuple):
    control: Control
    value: str
    invalid: bool


class Form(NamedTuple):
    boxes: Sequence[Box]
    hidden: Sequence[tuple[str, str]]


def choice(name: str, label: str, values: Iterable[str], default: str = "Any") -> Control:
    return Control(name, label, choices={"": default, **{value: sentence(spaced(value)) for value in values}})


@cache
def options(function: Callable[..., Reply], parameter: str) -> list[str]:
    """The values that a question's parameter takes, as OpenAPI declares them."""
    declared = documented_parameters(QUESTIONS[function.__name__])
    return list(next(one["schema"]["enum"] for one in declared if one["name"] == parameter))


def country(visit: PageRequest) -> Control:
    names = {code: named.name for code, named in visit.countries.items()}
    return Control("country", "Country", choices={"": "Any", "EU": "European Union", **names})


def source(visit: PageRequest) -> Control:
    return Control("source", "Source", choices={"": "Any", **{name: name for name in visit.index.sources.by_name}})


KIND = Control("kind", "Kind", choices={kind: sentence(kind_name(kind, 2)) for kind in FACILITY_KINDS})
OWNER = Control("owner", "Owner", "Any", suggests="organization")
ACCELERATOR = Control("accelerator", "Accelerator", "Any", suggests="accelerator")
AS_OF = Control("as_of", "As of", "YYYY-MM-DD")
EVIDENCE = Control("evidence", "Evidence", choices={"": "All links", "sourced": "Sourced links only"})
RELEASED = (Control("released_from", "Released from", "YYYY-MM"), Control("released_to", "Released by", "YYYY-MM"))


def form(answer: Answer[Any], controls: Sequence[Control], hidden: Sequence[str] = ("sort", "limit")) -> Form:
    """Every parameter in the address gets a box, so that none filters unseen and none is lost on sending."""
    given, faulty = answer.visit.given, answer.problem.parameter if answer.problem else None
    kept = [name for name in hidden if name != faulty]
    covered = {"offset", *kept, *(control.name for control in controls)}
    others = [name for name in answer.question.parameters.names() if name in given and name not in covered]
    boxes = [
        Box(control, value, control.name == faulty)
        for control in (*controls, *_plain(others, answer.question.parameters))
        for value in _padded(given.get(control.name, []), control.boxes)
    ]
    return Form(boxes, [(name, value) for name in kept for value in given.get(name, ())])


def _plain(names: Iterable[str], parameters: type[Parameters]) -> Iterator[Control]:
    for name in names:
        bound = parameters.model_fields[name].description if name.startswith(("min_", "max_")) else None
        yield Control(name, (bound or sentence(spaced(name))).replace(" this", ""))


def _padded(values: list[str], least: int) -> list[str]:
    return values + [""] * (least - len(values))
