"""The ids made from names."""

import hashlib
from functools import lru_cache

from computekg.ontology.kinds import KINDS
from computekg.rdf.names import words_of

_PREFIXES = {kind: kind.replace("_", "-") + "-" for kind in KINDS} | {"organization": ""}


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


def slug(name: str) -> str:
    return "-".join(words_of(name)) or short_hash(name)


@lru_cache(maxsize=1024)
def id_for(kind: str, name: str, key: str = "") -> str:
    return _PREFIXES[kind] + slug(name) + (f"-{slug(key)}" if key else "")


def split_id(entity_id: str) -> tuple[str, str]:
    """The kind that an id starts with, and the rest of it. An id with no such start is an organisation's."""
    for kind, prefix in _PREFIXES.items():
        if prefix and entity_id.startswith(prefix) and entity_id != prefix:
            return kind, entity_id.removeprefix(prefix)
    return "organization", entity_id
