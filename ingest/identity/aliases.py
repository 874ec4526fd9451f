"""Names that stand for other names."""

from collections.abc import Iterable, Mapping

from computekg.ontology.kinds import ANY_KIND
from computekg.rdf.names import brands_clash, match_key


class Aliases:
    def __init__(self, entries: Iterable[tuple[str, str, str]], rows: Mapping[str, str] | None = None) -> None:
        """Each entry is an alias, the name that it stands for, and their kind. Of rivals, the first holds.

        `rows` gives by id what a row stands for, since rows that have a key can share a name.
        """
        self.rows = rows or {}
        self.entries = list(entries)
        self._meanings: dict[tuple[str, str], tuple[str, str]] = {}
        for alias, same_as, kind in self.entries:
            self._meanings.setdefault((kind, match_key(kind, alias)), (alias, same_as))
        self._kinds = {kind for kind, _ in self._meanings}

    def meaning(self, kind: str, name: str) -> str | None:
        """The name at the end of the chain of aliases, or None if this one is no alias."""
        if kind not in self._kinds and ANY_KIND not in self._kinds:
            return None
        chain = [name]
        while (following := self._next(kind, chain[-1])) is not None:
            if following in chain:
                # All the names on a loop must agree on one of them.
                return min(chain[chain.index(following) :])
            chain.append(following)
        return chain[-1] if len(chain) > 1 else None

    def _next(self, kind: str, name: str) -> str | None:
        for scope in (kind, ANY_KIND):
            if scope in self._kinds and (entry := self._meanings.get((scope, match_key(scope, name)))):
                alias, same_as = entry
                if not brands_clash(kind, alias, name):
                    return same_as
        return None
