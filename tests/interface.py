"""The public interface as lists of names. At a release, `python -m tests.interface` adds to the recorded ones."""

import dataclasses
import inspect
import json
import tempfile
from pathlib import Path

import httpx
import rdflib
import typer

import computekg
from computekg.cli.main import app
from tests.serving import serving

RECORDED = Path(__file__).with_name("released-interface.json")

_OURS = ("https://w3id.org/computekg/ontology#", "http://narrativegoldmine.com/infrastructure#")
_ADDRESSES = (
    *("/", "/search", "/id/tsmc", "/facilities", "/accelerators", "/buildouts", "/models", "/organizations", "/inputs"),
    *("/totals", "/impact", "/chokepoints", "/dependencies", "/why", "/compare", "/estimate", "/estimate/failures"),
    *("/estimate/scaling", "/terms", "/terms/Cluster", "/quality", "/sources", "/query", "/docs", "/sparql"),
    *("/ontology", "/ontology.ttl", "/ontology.owl", "/ontology/shapes.ttl", "/.well-known/void", "/healthz"),
)
_ARGUMENTS = {
    "search": {"q": "tsmc"},
    "why": {"subject": "B200", "relation": "dependsOn", "object": "tsmc"},
    "compare": {"id": ["B200", "H100"]},
    "estimate/scaling": {"days": 100, "serial_days": 5, "machines": 10},
    "estimate/failures": {"machines": 100},
    "estimate/training": {"accelerator": "B200", "count": 8, "flop": 1e20},
}
_IDS = {"entities": "tsmc", "impact": "tsmc", "dependencies": "B200", "timeline": "buildout-stargate"}


def interface(store, scratch):
    """`store` has the starter catalogue. Lists under a key that ends in "in order" may only grow at their end."""
    found = dict(_commands(typer.main.get_command(app), "computekg"))
    found |= _methods(scratch)
    with serving(store) as url, httpx.Client(base_url=url, timeout=60, follow_redirects=True) as client:
        document = client.get("/openapi.json").json()
        found |= _routes(document)
        found |= _csv_columns(client, document)
        found["addresses"] = [address for address in _ADDRESSES if client.get(address).is_success]
        ontology = rdflib.Graph().parse(data=client.get("/ontology.ttl").text)
        metrics = client.get("/metrics").text.splitlines()
    found["metrics"] = sorted(line.split()[2] for line in metrics if line.startswith("# TYPE computekg"))
    for namespace in _OURS:
        terms = {str(term) for term in ontology.subjects(rdflib.RDF.type) if str(term).startswith(namespace)}
        found[namespace] = sorted(term.removeprefix(namespace) for term in terms)
    return found


def lost(recorded, found):
    gone = {}
    for key, names in recorded.items():
        now = found.get(key, [])
        if key.endswith("in order"):
            missing = [name for place, name in enumerate(names) if now[place : place + 1] != [name]]
        else:
            missing = [name for name in names if name not in now]
        if missing or key not in found:
            gone[key] = missing
    return gone


def _commands(command, name):
    options = [parameter for parameter in command.params if parameter.param_type_name == "option"]
    yield f"{name}: flags", sorted(flag for option in options for flag in (*option.opts, *option.secondary_opts))
    for inner in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from _commands(command.get_command(None, inner), f"{name} {inner}")


def _methods(scratch):
    with computekg.open(scratch / "store") as graph:
        for name in dir(graph):
            if not name.startswith("_") and callable(method := getattr(graph, name)):
                taken = inspect.signature(method).parameters.values()
                yield f"{name}(): in order", [each.name for each in taken if each.kind is each.POSITIONAL_OR_KEYWORD]
                yield f"{name}(): keywords", [each.name for each in taken if each.kind is each.KEYWORD_ONLY]
        (scratch / "lab.csv").write_text("name,gpu_count\nLab,8\n")
        graph.init(empty=True)
        results = {"ingest": graph.ingest(scratch / "lab.csv"), "query": graph.query("ASK {}")}
        for name, result in (results | {"log": graph.log(), "diff": graph.diff(), "verify": graph.verify()}).items():
            yield f"{name}(): gives", sorted(set(_attributes(result)))


def _attributes(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _attributes(item, prefix)
    elif dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
        for name in getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]:
            yield prefix + name
            yield from _attributes(getattr(value, name), f"{prefix}{name}.")


def _routes(document):
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            yield f"{route}: takes", sorted({name for each in operation.get("parameters", []) for name in _taken(each)})
            reply = operation["responses"].get("200", {}).get("content", {}).get("application/json", {})
            yield f"{route}: gives", sorted(set(_fields(reply.get("schema", {}), document["components"]["schemas"])))


def _taken(parameter):
    def choices(schema):
        inner = [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]
        return [*schema.get("enum", []), *(choice for each in inner for choice in choices(each))]

    return [parameter["name"], *(f"{parameter['name']}={choice}" for choice in choices(parameter["schema"]))]


def _fields(schema, named, prefix="", within=()):
    if (reference := schema.get("$ref")) and reference not in within:
        yield from _fields(named[reference.rpartition("/")[2]], named, prefix, (*within, reference))
    for inner in (*schema.get("anyOf", []), *schema.get("oneOf", []), schema.get("items")):
        if inner:
            yield from _fields(inner, named, prefix, within)
    for name, inner in schema.get("properties", {}).items():
        yield prefix + name
        yield from _fields(inner, named, f"{prefix}{name}.", within)


def _csv_columns(client, document):
    for path, operations in document["paths"].items():
        if path.startswith("/api/v1/") and "get" in operations:
            route = path.removeprefix("/api/v1/")
            address = path.replace("{id}", _IDS.get(route.partition("/")[0], ""))
            reply = client.get(address, params={"format": "csv", **_ARGUMENTS.get(route, {})})
            if reply.is_success:
                yield f"GET {path}: CSV columns, in order", reply.text.lstrip("\ufeff").splitlines()[0].split(",")


def _record():
    recorded = json.loads(RECORDED.read_text()) if RECORDED.exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        computekg.open(Path(folder, "catalogue")).init()
        found = interface(Path(folder, "catalogue"), Path(folder))
    assert not lost(recorded, found), lost(recorded, found)
    lines = (f"{json.dumps(key)}: {json.dumps(names)}" for key, names in sorted(found.items()))
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    _record()
