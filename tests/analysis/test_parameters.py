"""Numbers are taken as people type them, and refused in their words."""

import pytest
from hypothesis import given, strategies

from computekg.analysis.answers.estimates import FailureParameters
from computekg.errors import ParameterError


@pytest.mark.parametrize("typed", ["100,000", "100 000", "1e5", "1.0E+5", " 100,000.0 ", "100000"])
def test_a_number_is_read_as_it_is_typed(typed):
    params = FailureParameters.parse({"machines": typed, "mtbf_hours": typed})
    assert (params.machines, params.mtbf_hours) == (100_000, 100_000)


@given(strategies.integers(1, 10**12))
def test_any_count_is_read_back_from_how_it_is_shown(count):
    assert FailureParameters.parse({"machines": f"{count:,}"}).machines == count


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        *(("mtbf_hours", text, "should be a number") for text in ("1,5", "0,500", "1,0000", "1.000,5", "1,000 000")),
        *(("machines", text, "should be a whole number") for text in ("lots", "2.5", "1.25e1", "1e999")),
        ("machines", "0", "should be at least 1 "),
        ("machines", "1e13", "should be at most 1,000,000,000,000 "),
    ],
)
def test_what_could_be_misread_is_refused_in_plain_words(name, typed, cause):
    with pytest.raises(ParameterError, match=f"^{name}: {cause}") as refusal:
        FailureParameters.parse({name: typed})
    assert "parse" not in str(refusal.value)
