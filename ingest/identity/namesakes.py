"""Sorts users' rows of one name into the things that they describe, by where each one is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from computekg.store.record import Source

Places = dict[str, dict[str, str]]
"""For each level, such as `site` or `rack`, the places' names by their keys."""

# `whole` is something that a row is part of, and that no table says more about.
_NEAREST_FIRST = ("node", "rack", "row", "hall", "cluster", "whole", "site", "location", "country")
_IN_A_NAME = ("site", "type", "hall", "row", "rack", "node", "cluster", "whole", "id", "country", "location")
# Another file that puts a node in another rack has moved it, and does not speak of a second node.
_WITHIN_A_SOURCE = frozenset({"type", "hall", "row", "rack", "node"})


@dataclass(eq=False, slots=True)
class OwnRow:
    source: Source
    node: str
    kind: str
    name: str
    is_placed: bool
    """False if it states no place, or is from a release that merged all rows of one name."""
    level: str = "part"
    wholes: list[str] = field(default_factory=list)
    places: Places = field(default_factory=dict)

    @property
    def is_from_before_places(self) -> bool:
        return not self.is_placed and bool(self.places.keys() - {"type"})

    def bounds(self) -> Iterator[tuple[tuple[str, str], dict[str, str]]]:
        for level, names in self.places.items():
            if level != "part" and (level != "type" or self.is_placed):
                yield (level, self.source.name if level in _WITHIN_A_SOURCE else ""), names


@dataclass(eq=False, slots=True)
class Thing:
    rows: list[OwnRow] = field(default_factory=list)
    places: Places = field(default_factory=dict)
    bounds: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    """A row with another place under one of these is something else."""
    path: tuple[str, ...] = ()
    """The places that tell it from its namesakes. Empty if it needs none."""
    is_unsure: bool = False
    """Its row fits several of the others."""

    def admits(self, row: OwnRow) -> bool:
        return all(bound not in self.bounds or self.bounds[bound] & names.keys() for bound, names in row.bounds())


class Namesakes:
    """The things of one kind and name."""

    def __init__(self, rows: Sequence[OwnRow]) -> None:
        self.things: list[Thing] = []
        self._at: dict[tuple[str, str], dict[Thing, None]] = {}
        self._in_paths: dict[str, dict[Thing, None]] = {}
        self._bounded: Counter[tuple[str, str]] = Counter()
        plain = Thing()
        for row in rows:
            if row.is_from_before_places:
                self._add(row, plain)
        # Rows that say more about their place come first, so that the others can choose among them.
        for row in sorted(rows, key=lambda row: -len(row.places)):
            if not row.is_from_before_places:
                fitting = self.nearest(row.places, [thing for thing in self._candidates(row) if thing.admits(row)])
                self._add(row, fitting[0] if len(fitting) == 1 else self._apart(row, fitting, plain))
        if len(self.things) > 1:
            _give_paths(self.things, _IN_A_NAME)
            plain.path = ()

    def nearest(self, places: Places, among: Sequence[Thing] | None = None) -> Sequence[Thing]:
        """Those that share the innermost of these places, and then the next."""
        found = self.things if among is None else among
        for level in _NEAREST_FIRST:
            if len(found) > 1 and (names := places.get(level)):
                if found is self.things:
                    found = self._things_at(level, names) or found
                else:
                    found = [thing for thing in found if names.keys() & thing.places.get(level, {}).keys()] or found
        return found

    def called(self, steps: Sequence[set[str]]) -> list[Thing]:
        """Those that have a place for each step of a path, which comes as the keys that it could be."""
        if not self._in_paths:
            for (_, key), things in self._at.items():
                for step in key.split("/"):
                    self._in_paths.setdefault(step, {}).update(things)
        found = sorted(
            ([self._in_paths.get(key, {}) for key in keys] for keys in steps), key=lambda s: sum(map(len, s))
        )
        fewest = dict.fromkeys(thing for things in found[0] for thing in things)
        return [thing for thing in fewest if all(any(thing in things for things in step) for step in found)]

    def _apart(self, row: OwnRow, fitting: Sequence[Thing], plain: Thing) -> Thing:
        thing = Thing() if row.is_placed else plain
        thing.is_unsure |= bool(fitting) and thing not in fitting
        return thing

    def _things_at(self, level: str, keys: Iterable[str]) -> list[Thing]:
        return list(dict.fromkeys(thing for key in keys for thing in self._at.get((level, key), ())))

    def _candidates(self, row: OwnRow) -> Sequence[Thing]:
        """A shortcut for a name that repeats in thousands of racks."""
        shared = [(bound[0], names) for bound, names in row.bounds() if self._bounded[bound] == len(self.things)]
        if not shared:
            return self.things
        return self._things_at(*min(shared, key=lambda at: sum(len(self._at.get((at[0], key), ())) for key in at[1])))

    def _add(self, row: OwnRow, thing: Thing) -> None:
        if not thing.rows:
            self.things.append(thing)
        thing.rows.append(row)
        for bound, names in row.bounds():
            self._bounded[bound] += bound not in thing.bounds
            thing.bounds.setdefault(bound, set()).update(names)
        for level, names in row.places.items():
            thing.places[level] = names | thing.places.get(level, {})
            for key in names:
                self._at.setdefault((level, key), {})[thing] = None


def _give_paths(things: list[Thing], levels: Sequence[str]) -> None:
    """Each path takes the outermost places that differ, until no two are alike."""
    if len(things) < 2:
        return
    if not levels:
        for number, thing in enumerate(things[1:], 2):
            thing.path += (str(number),)
        return
    alike: dict[str, list[Thing]] = {}
    for thing in things:
        alike.setdefault(min(thing.places.get(levels[0], ()), default=""), []).append(thing)
    for key, group in alike.items():
        for thing in group if key and len(alike) > 1 else ():
            # A hall's own name may already start with its site's.
            thing.path += (thing.places[levels[0]][key].removeprefix("/".join(thing.path) + "/"),)
        _give_paths(group, levels[1:])
