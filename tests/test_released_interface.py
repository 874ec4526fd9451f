"""What a release offered is still offered."""

import json

import pytest

from tests.interface import RECORDED, interface, lost

pytestmark = pytest.mark.slow


def test_no_route_parameter_field_column_command_flag_method_or_term_is_gone(catalogue_store, tmp_path):
    assert lost(json.loads(RECORDED.read_text()), interface(catalogue_store, tmp_path)) == {}


def test_a_missing_name_and_a_moved_column_count_as_lost():
    recorded = {"flags": ["--a", "--b"], "columns, in order": ["x", "y"], "command": []}
    found = {"flags": ["--b", "--c"], "columns, in order": ["x", "new", "y"]}
    assert lost(recorded, found) == {"flags": ["--a"], "columns, in order": ["y"], "command": []}
