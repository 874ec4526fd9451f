"""The manual's worked questions give the output that it shows."""

import shlex

import pytest

from tests.commands import computekg
from tests.needs import CHECKOUT
from tests.test_manual import blocks

pytestmark = pytest.mark.slow

WORKED = [block.splitlines() for block in blocks(CHECKOUT / "docs/figures.md", "shell")]


@pytest.mark.parametrize("lines", WORKED, ids=[lines[0] for lines in WORKED])
def test_each_line_shown_is_in_the_output_in_that_order(full_store, lines):
    command, *shown = lines
    rest = " ".join(computekg(full_store, *shlex.split(command.removeprefix("$ computekg "))).stdout.split())
    assert shown
    for line in shown:
        _, found, rest = rest.partition(" ".join(line.split()))
        assert found, line
