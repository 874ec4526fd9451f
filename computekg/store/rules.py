"""The version of the rules that turn a record into a graph.

It is a hash of the ontology and the code themselves, so that no change to them can leave it behind.
"""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules

import pyoxigraph as ox

# A new module counts unless it is named here, among those that only read a graph.
_READERS = frozenset({"__main__", "analysis", "api", "cli", "difference", "queries", "service", "session"})
_SUFFIXES = frozenset({".py", ".ttl", ".csv", ".rq"})


@cache
def rules_version() -> str:
    return code_version(rule_packages(), ox.__version__)


def rule_packages() -> tuple[str, ...]:
    # An editable install keeps these two outside the package's folder.
    names = {"ingest", "ontology", *(module.name for module in iter_modules([str(Path(__file__).parents[1])]))}
    return tuple(f"computekg.{name}" for name in sorted(names - _READERS))


def code_version(packages: tuple[str, ...], salt: str) -> str:
    """Twelve hex digits that change with any source file of these packages, wherever they are installed."""
    digest = hashlib.sha256(salt.encode())
    for package in packages:
        spec = find_spec(package)
        assert spec and spec.origin
        root = Path(spec.origin).parent
        files = root.rglob("*") if spec.submodule_search_locations else [Path(spec.origin)]
        for file in sorted(file for file in files if file.suffix in _SUFFIXES):
            digest.update(f"\0{package}/{file.relative_to(root)}\0".encode())
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
