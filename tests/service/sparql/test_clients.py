"""Real SPARQL clients work at the first try."""

import json
import shutil
import subprocess

import pyoxigraph as ox
import pytest
import rdflib
import SPARQLWrapper as wrapper
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from computekg.rdf.terms import ID, RDFS
from tests import needs

SELECT = f"SELECT ?name {{ <{ID['acme']}> <{RDFS.label}> ?name }}"
CONSTRUCT = "CONSTRUCT WHERE { id:acme rdfs:label ?name }"
METHODS = [(wrapper.GET, wrapper.URLENCODED), (wrapper.POST, wrapper.URLENCODED), (wrapper.POST, wrapper.POSTDIRECTLY)]


def from_turtle(text):
    return str(next(rdflib.Graph().parse(data=text, format="turtle").objects()))


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(("method", "encoding"), METHODS)
@pytest.mark.parametrize(
    ("query", "form", "read"),
    [
        (SELECT, wrapper.JSON, lambda result: result["results"]["bindings"][0]["name"]["value"]),
        (SELECT, wrapper.XML, lambda result: result.getElementsByTagName("literal")[0].firstChild.data),
        (SELECT, wrapper.CSV, lambda result: result.decode().split()[1]),
        (SELECT, wrapper.TSV, lambda result: result.decode().split()[1].strip('"')),
        (CONSTRUCT, wrapper.TURTLE, from_turtle),
        (CONSTRUCT, wrapper.N3, from_turtle),
        *((CONSTRUCT, f, lambda g: str(next(g.objects()))) for f in (wrapper.XML, wrapper.RDFXML, wrapper.JSONLD)),
    ],
)
def test_sparqlwrapper_in_each_method_and_format(small_url, method, encoding, query, form, read):
    client = wrapper.SPARQLWrapper(f"{small_url}/sparql", returnFormat=form)
    client.setMethod(method)
    client.setRequestMethod(encoding)
    client.setQuery(query)
    assert read(client.queryAndConvert()) == "Acmé"


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
@pytest.mark.parametrize("name", [None, rdflib.graph.DATASET_DEFAULT_GRAPH_ID])
def test_rdflib_reads_the_endpoint_as_a_graph(small_url, method, name):
    graph = rdflib.Graph(SPARQLStore(f"{small_url}/sparql", method=method), name)
    assert str(graph.value(rdflib.URIRef(ID["acme"]), rdflib.RDFS.label)) == "Acmé"
    assert [str(row.name) for row in graph.query(SELECT)] == ["Acmé"]


def test_an_oxigraph_store_federates_to_us(small_url):
    solutions = ox.Store().query(f"SELECT ?name {{ SERVICE <{small_url}/sparql> {{ {SELECT} }} }}")
    assert [solution["name"].value for solution in solutions] == ["Acmé"]


@pytest.mark.parametrize("flags", [[], ["--get"], ["--compressed"], ["--header", "Expect: 100-continue"]])
def test_curl(small_url, flags):
    needs.require(shutil.which("curl"), "curl")
    command = ["curl", "--silent", "--fail", *flags, "--data-urlencode", f"query={SELECT}", f"{small_url}/sparql"]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert result["results"]["bindings"][0]["name"]["value"] == "Acmé"
