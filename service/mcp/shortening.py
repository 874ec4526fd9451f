"""Replies cut to a length that a model can read. What is cut is counted, and coverage and sources are kept."""

import json
from collections.abc import Iterator
from typing import Any

MOST_CHARACTERS = 20_000

# A path or a proof with a link missing would mislead, and so would a figure without its caveats.
_KEPT_WHOLE = frozenset({"credits", "coverage", "notes", "caveats", "assumptions", "columns", "path", "steps"})


def shortened(reply: dict[str, Any]) -> str:
    """As JSON without nulls and IRIs. Its longest lists are halved until it fits, and `shortened` says which."""
    reply = _lean(reply)
    sizes: dict[str, int] = {}
    while len(text := _json(reply)) > MOST_CHARACTERS:
        if not (lists := list(_lists(reply, ""))):
            return _json({"error": "The answer is too long to show. Ask for less.", "snapshot": reply.get("snapshot")})
        name, longest = max(lists, key=lambda found: len(_json(found[1])))
        sizes.setdefault(name, len(longest))
        del longest[min(len(longest) // 2, MOST_CHARACTERS // 10) :]
        reply.setdefault("shortened", {})[name] = f"the first {len(longest):,} of {sizes[name]:,}"
    return text


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _lean(value: Any) -> Any:
    if isinstance(value, dict):
        needless = "iri" if "id" in value and "kind" in value else None
        return {key: _lean(inner) for key, inner in value.items() if inner is not None and key != needless}
    return [_lean(inner) for inner in value] if isinstance(value, list) else value


def _lists(value: object, name: str) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, dict):
        for key in sorted(value.keys() - _KEPT_WHOLE):
            yield from _lists(value[key], f"{name}.{key}" if name else key)
    elif isinstance(value, list) and len(value) > 1:
        yield name, value
    elif isinstance(value, list) and value:
        yield from _lists(value[0], name)
