"""schemathesis finds no 500 and no reply outside its schema."""

from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from computekg.analysis.questions import QUESTIONS

pytestmark = pytest.mark.slow

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# Random names are all refused, so these reach the replies themselves.
ANSWERED = {
    "search": [{"q": "nvidia"}],
    "entity": [
        {"id": name} for name in ("tsmc", "B200", "Stargate", "cluster-twin", "Taiwan", "EUV lithography tools")
    ],
    "dependencies": [{"id": "North/South 50% #1?"}],
    "impact": [{"id": "tsmc"}, {"id": "Taiwan", "verdict": "unknown", "as_of": "2025"}],
    "why": [{"subject": "B200", "relation": "dependsOn", "object": "tsmc"}],
    "compare": [{"id": ["B200", "cluster-twin", "Stargate", "tsmc"]}],
    "timeline": [{"id": "North/South 50% #1?"}, {"id": "Stargate"}],
    "totals": [{}, {"by": "vendor"}],
    "estimate_scaling": [{"days": 10, "serial_days": 0, "machines": 4}],
    "estimate_failures": [{"facility": "Twin"}],
    "estimate_training": [{"flop": 1e24, "accelerator": "B200", "count": 8, "precision": "fp8"}],
}


@pytest.fixture(scope="module")
def schema(own):
    return schemathesis.openapi.from_url(f"{own.url}/openapi.json")


@pytest.fixture(params=QUESTIONS)
def operation(request, schema):
    return schema.find_operation_by_id(request.param)


def test_an_answer_is_within_its_schema(operation):
    for given_ in ANSWERED.get(operation.definition.raw["operationId"], [{}]):
        query = dict(given_)
        in_path = {"id": quote(query.pop("id"), safe="")} if "{id}" in operation.path else {}
        response = operation.Case(path_parameters=in_path, query=query).call_and_validate(checks=CHECKS)
        assert response.status_code == 200


def _names_something(name, value):
    return isinstance(value, list) or name in ("sort", "relation", "source", "entity", "property", "facility")


def test_generated_requests_get_a_declared_reply(operation):
    @settings(max_examples=12, phases=[Phase.generate])
    @given(operation.as_strategy(), st.sampled_from(["tsmc", "Stargate", "cluster-twin", None]))
    def holds(case, known):
        if known:
            case.path_parameters = {"id": known} if case.path_parameters else {}
            case.query = {
                name: value for name, value in (case.query or {}).items() if not _names_something(name, value)
            }
        case.call_and_validate(checks=CHECKS)

    holds()
