"""docs/rest.md and docs/dashboards.md are complete, and their examples run."""

import re

import pytest

from computekg.analysis.parameters import FacilityFilters, Page
from computekg.analysis.questions import QUESTIONS
from computekg.analysis.replies import Coverage, Facility, Step, Tally
from tests.needs import CHECKOUT

REST, DASHBOARDS = ((CHECKOUT / "docs" / name).read_text() for name in ("rest.md", "dashboards.md"))


def section(heading):
    return REST.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def row(heading, first_cell):
    (found,) = (line for line in section(heading).splitlines() if line.startswith(f"| {first_cell} |"))
    return found


def quoted(text):
    return set(re.findall(r"`([^`]+)`", text))


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_each_route_is_documented_with_its_parameters(question):
    cell = row("Routes", f"`{question.route}`").split("|")[2]
    cell += section("Facility filters") * ("facility filters" in cell)
    names = set(question.parameters.names()) - set(re.findall(r"{(\w+)}", question.route))
    bounds = {name for name in names if name.startswith(("min_", "max_"))}
    assert names - bounds - set(Page.names()) <= quoted(cell)
    assert bool(bounds) == ("bounds" in cell)
    assert ("facility filters" in cell) == issubclass(question.parameters, FacilityFilters)


def test_paging_and_the_shared_shapes_are_documented():
    assert {*Page.names(), "format"} <= quoted(section("Every reply"))
    for name, shape in (("facility", Facility), ("tally", Tally), ("coverage", Coverage), ("path", Step)):
        fields = {field.alias or name for name, field in shape.model_fields.items()}
        assert fields <= quoted(row("Shapes", name) + row("Shapes", "entity"))


@pytest.mark.parametrize("address", re.findall(r"/api/v1/(\w[^\s`\"]+)", REST + DASHBOARDS))
def test_each_address_is_answered(own, address):
    assert own.get(address).status_code == 200


def test_the_pandas_recipe_runs(own):
    (recipe,) = re.findall(r"```python\n(.*?)```", DASHBOARDS, re.DOTALL)
    made = {}
    exec(recipe.replace("http://127.0.0.1:8000", own.url), made)
    assert len(made["clusters"]) == own.ask("facilities")["total"]
    assert made["by_country"]["NA"] == 64
    assert made["growth"].loc["2024-12-31", "count"] == own.ask("totals", as_of="2024")["sum"]["count"]
