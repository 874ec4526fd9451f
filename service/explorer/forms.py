"""The controls of forms. Their names are those of REST's parameters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from computekg.analysis.parameters import Parameters
from computekg.analysis.questions import QUESTIONS, Question
from computekg.analysis.replies import Reply
from computekg.analysis.wording import field_words
from computekg.ontology.kinds import FACILITY_KINDS, KINDS
from computekg.ontology.labels import with_labels
from computekg.service.explorer.answers import Answer
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.wording import FIELDS, sentence, spaced
from computekg.service.http.problems import Problem
from computekg.service.rest.query_string import documented_parameters
from computekg.wording import kind_name

_LABELS = {"sort": "Order", "limit": "Rows on a page", "in_total": "In the total", "current": "Records", "q": "Name"}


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
    complaint: str = ""
    """The problem, with the label of the box at fault for the name of its parameter."""
    remark: str = ""
    fixed: Sequence[tuple[str, str]] = ()
    """The fields that say which form it is, and that clearing it keeps."""


def choice(name: str, label: str, values: Iterable[str], default: str = "Any") -> Control:
    return Control(name, label, choices={"": default, **{value: sentence(spaced(value)) for value in values}})


def options(function: Callable[..., Reply], parameter: str) -> list[str]:
    return _options(QUESTIONS[function.__name__])[parameter]


@cache
def _options(question: Question) -> dict[str, list[str]]:
    """The values that a question's parameters take, where OpenAPI lists them."""
    schemas = {one["name"]: one["schema"].get("items", one["schema"]) for one in documented_parameters(question)}
    listed = {name: list(schema["enum"]) for name, schema in schemas.items() if "enum" in schema}
    return listed | {name: ["true", "false"] for name, schema in schemas.items() if schema.get("type") == "boolean"}


def country(visit: PageRequest) -> Control:
    names = {code: named.name for code, named in visit.countries.items()}
    return Control("country", "Country", choices={"": "Any", "EU": "European Union", **names})


def source(visit: PageRequest) -> Control:
    return Control("source", "Source", choices={"": "Any", **{name: name for name in visit.index.sources.by_name}})


KIND_LABELS = {kind: sentence(kind_name(kind, 2)) for kind in KINDS}
KIND = Control("kind", "Kind", choices={kind: KIND_LABELS[kind] for kind in FACILITY_KINDS})
OWNER = Control("owner", "Owner", "Any", suggests="organization")
USER = Control("user", "User", "Any", suggests="organization")
ANY_KIND = Control("kind", "Kind", choices={"": "Any", **KIND_LABELS})
ACCELERATOR = Control("accelerator", "Accelerator", "Any", suggests="accelerator")
AS_OF = Control("as_of", "As of", "YYYY-MM-DD")
EVIDENCE = Control("evidence", "Evidence", choices={"": "All links", "sourced": "Sourced links only"})
RELEASED = (Control("released_from", "Released from", "YYYY-MM"), Control("released_to", "Released by", "YYYY-MM"))


def form(answer: Answer[Any], controls: Sequence[Control]) -> Form:
    """Every parameter in the address gets a box, so that none acts unseen and none is lost on sending."""
    given, problem = answer.visit.given, answer.problem
    covered = {"offset", *(control.name for control in controls)}
    others = [name for name in answer.question.parameters.names() if name in given and name not in covered]
    drawn = with_boxes([*controls, *(_control_for(name, answer) for name in others)], given, problem)
    if answer.unknown_order:
        name = field_words(answer.unknown_order.removeprefix("-"))
        return drawn._replace(remark=f"None of these has a value for {name}, so they are in their usual order.")
    return drawn


def with_boxes(controls: Sequence[Control], given: Mapping[str, Sequence[str]], problem: Problem | None) -> Form:
    faulty = problem.parameter if problem else None
    boxes = [
        Box(control, _as_offered(value, control), control.name == faulty)
        for control in controls
        for value in _padded([*given.get(control.name, ())], control.boxes)
    ]
    complaint = problem.detail if problem else ""
    if label := next((control.label for control in controls if control.name == faulty), None):
        complaint = f"{sentence(label.removeprefix('Or '))}: {complaint.removeprefix(f'{faulty}: ')}"
    return Form(boxes, with_labels(complaint, {one.name: f"“{one.label}”" for one in controls}))


def label_of(name: str, parameters: type[Parameters]) -> str:
    if name.startswith(("min_", "max_")) and (bound := parameters.model_fields[name].description):
        return bound.replace(" this", "").replace(":", ",")
    return _LABELS.get(name) or sentence(spaced(name))


def _control_for(name: str, answer: Answer[Any]) -> Control:
    label, value = label_of(name, answer.question.parameters), answer.visit.value(name)
    if name == "sort":
        return Control(name, label, choices={"": "The usual", **_orders(value.removeprefix("-"))})
    if name == "in_total":
        return Control(name, label, choices={"": "Or not", value: _group_label(answer.visit, value)})
    if values := _options(answer.question).get(name):
        return Control(name, label, choices={"": "The usual", **{own: sentence(field_words(own)) for own in values}})
    return Control(name, label)


def _orders(name: str) -> dict[str, str]:
    words = sentence(field_words(name if name in FIELDS else name.replace(".", " ")))
    return {f"-{name}": f"{words} ↓", name: f"{words} ↑"}


def _group_label(visit: PageRequest, group: str) -> str:
    by, colon, key = group.partition(":")
    if not key:
        return f"Of unknown {by}" if colon else sentence(by)
    named = visit.countries.get(key) if by == "country" else visit.named(key)
    return f"{sentence(by)}: {named.name if named and (by == 'country' or named.id == key) else key}"


def _as_offered(value: str, control: Control) -> str:
    """An address may spell a choice in any letter case."""
    choices = control.choices or {}
    return value if value in choices else next((own for own in choices if own.lower() == value.lower()), value)


def _padded(values: list[str], least: int) -> list[str]:
    return values + [""] * (least - len(values))
