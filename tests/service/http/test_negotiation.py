"""Reading Accept and Accept-Encoding."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from computekg.service.http.negotiation import GRAPH_TYPES, HTML, RESULT_TYPES, accepts_gzip, best_type, named_type

OFFERED = (*RESULT_TYPES, *GRAPH_TYPES)
PIECES = [
    *OFFERED,
    "*/*",
    "*",
    "text/*",
    ",",
    ";",
    "q=",
    "q",
    "=",
    '"',
    "\\",
    " ",
    "0",
    "1",
    ".",
    "-",
    "nan",
    "1e9",
    "²",
]


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("", "text/turtle"),
        (" , ,", "text/turtle"),
        ("TEXT/HTML ; Q=0.9, text/turtle;q=0.8", HTML),
        ("text/*;q=0.9, text/turtle;q=0.1", HTML),
        ("*/*, text/html", HTML),
        ("text/html, text/turtle", HTML),
        ('text/turtle;profile="a,text/html;q=1";q=0.2, text/html;q=0.1', "text/turtle"),
        ("text/html;q=nan, text/turtle;q=0.5", HTML),
        ("text/turtle;q=0, application/x-turtle", None),
        ("text/*;q=0, */*", None),
        ("image/png", None),
    ],
)
def test_the_most_specific_range_decides_each_weight(accept, expected):
    assert best_type(accept, ("text/turtle", HTML)) == expected


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_header_gives_an_offer_or_none(header):
    assert best_type(header, OFFERED) in (*OFFERED, None)
    assert named_type(header, OFFERED) in (*OFFERED, None)
    assert accepts_gzip(header.encode(errors="replace")) in (True, False)


@given(st.dictionaries(st.sampled_from(OFFERED), st.integers(0, 1000), min_size=1), st.sampled_from([",", " , "]))
def test_the_greatest_weight_wins_and_zero_never_does(weights, comma):
    header = comma.join(f"{name};q={weight / 1000}" for name, weight in weights.items())
    assert best_type(header, OFFERED) == (max(weights, key=weights.get) if any(weights.values()) else None)


@pytest.mark.parametrize(
    ("header", "expected"),
    [(b"", False), (b"br, GZIP", True), (b"gzip;q=0, *", False), (b"*;q=0.1", True), (b"identity", False)],
)
def test_gzip_is_sent_only_when_accepted(header, expected):
    assert accepts_gzip(header) is expected
