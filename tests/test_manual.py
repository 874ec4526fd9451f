"""The README and the manual say what the product does."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from SPARQLWrapper import JSON, SPARQLWrapper

from computekg.cli.main import app
from tests.commands import computekg
from tests.needs import CHECKOUT

pytestmark = pytest.mark.slow

README = CHECKOUT / "README.md"
COMMANDS = CHECKOUT / "docs/commands.md"
PAGES = [README, *sorted(CHECKOUT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


README_QUERIES = list(zip(blocks(README, "sparql"), blocks(README, "text"), strict=True))
EXAMPLES = [
    line.removeprefix("$ computekg ")
    for page in PAGES
    for block in blocks(page, "console")
    for line in block.splitlines()
    if line.startswith("$ computekg ")
]


@pytest.mark.parametrize(("query", "output"), README_QUERIES, ids=["dependency", "comparison"])
def test_the_readmes_output_is_real(catalogue_store, query, output):
    assert computekg(catalogue_store, "query", query).stdout == output


def test_make_serve_answers_the_readmes_queries_from_the_starter_catalogue(tmp_path):
    # The environment that runs the tests stands in for the one that make would set up.
    command = ["make", "--old-file=.venv/has-product", f"BIN={Path(sys.executable).parent}", "ARGS=", "serve"]
    settings = {**os.environ, "COMPUTEKG_STORE": str(tmp_path / "store"), "COMPUTEKG_PORT": "0", "MAKEFLAGS": ""}
    with subprocess.Popen(
        command, cwd=CHECKOUT, env=settings, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as make:
        try:
            address = next(found[1] for line in make.stderr if (found := re.search(r"Serving at (\S+)", line)))
            for query, output in README_QUERIES:
                client = SPARQLWrapper(address + "sparql", returnFormat=JSON)
                client.setQuery(query)
                results = client.queryAndConvert()
                names = [row[results["head"]["vars"][0]]["value"] for row in results["results"]["bindings"]]
                assert names == [line.split("  ")[0] for line in output.splitlines()[2:]]
        finally:
            os.killpg(make.pid, signal.SIGTERM)


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_command_answers_from_the_starter_catalogue(catalogue_store, example):
    assert len(computekg(catalogue_store, *shlex.split(example)).stdout.splitlines()) > 1


def test_the_python_example_runs(catalogue_store):
    (example,) = blocks(COMMANDS, "python")
    settings = {**os.environ, "COMPUTEKG_STORE": str(catalogue_store)}
    done = subprocess.run([sys.executable, "-P", "-c", example], env=settings, capture_output=True, text=True)
    assert (done.stderr, len(done.stdout.splitlines())) == ("", 5)


def test_every_command_and_every_flag_of_its_own_is_documented():
    group = typer.main.get_command(app)
    assert [name for name in group.list_commands(None) if f"`{name}" not in COMMANDS.read_text(encoding="utf-8")] == []
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    flags = {param.opts[0] for command in (group, *group.commands.values()) for param in command.params}
    assert [flag for flag in flags if flag.startswith("--") and not re.search(rf"{flag}(?![\w-])", manual)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
