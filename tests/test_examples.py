"""The files in examples/ load, and give the output that the manual shows."""

import shlex

import pytest

from tests.commands import computekg
from tests.needs import CHECKOUT
from tests.test_manual import blocks

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("page", ["estate.md", "corrections.md"])
def test_the_lines_that_a_page_shows_are_in_the_real_output(page, tmp_path):
    (session,) = blocks(CHECKOUT / "docs" / page, "text")
    for step in session.split("$ computekg ")[1:]:
        command, *shown = step.splitlines()
        words = [str(CHECKOUT / word) if word.startswith("examples/") else word for word in shlex.split(command)]
        output = computekg(tmp_path / "store", *words).stdout.splitlines()
        assert len(output) > 1
        assert [line for line in shown if line not in output] == []


def test_the_manual_shows_the_correction_as_it_is_in_its_file():
    (shown,) = blocks(CHECKOUT / "docs/corrections.md", "csv")
    assert shown == (CHECKOUT / "examples/corrections/teardown.csv").read_text(encoding="utf-8")
