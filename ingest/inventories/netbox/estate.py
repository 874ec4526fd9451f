"""The things in one NetBox's tables, each in its place, and how a reference finds one."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from computekg.ingest.inventories.entries import NETBOX, Item, Place, Ref, entries_of
from computekg.ingest.inventories.netbox.tables import ITEM_TABLES
from computekg.ingest.inventories.netbox.words import kind_of_location, kind_of_role
from computekg.store.record import Table

_KINDS = {"sites": "site", "racks": "rack", "power-panels": "feed", "power-feeds": "feed"}
# NetBox shows a device with its asset tag, a rack with its facility ID, and an unnamed device with its id.
_SHOWN = re.compile(r"(.*) \(([^()]+)\)")


@dataclass(eq=False)
class Thing:
    of: str
    """Which of NetBox's lists it belongs in."""
    item: Item
    table: Table
    """That describes it, or first names it."""
    kind: str
    is_listed: bool = True
    whole: "Thing | None" = None
    site: str = ""
    rack: "Thing | None" = None
    panel: "Thing | None" = None
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        ref = self.item.ref
        return ref.name or f"{self.item.model or 'Device'} ({ref.id or f'row {self.item.row}'})"

    def wholes(self) -> Iterator["Thing"]:
        whole = self.whole
        while whole:
            yield whole
            whole = whole.whole


class Estate:
    def __init__(self, tables: Sequence[Table]) -> None:
        self.things: list[Thing] = []
        self._loaded = {table.name.removeprefix(NETBOX) for table in tables}
        self._by_id: dict[tuple[str, str], Thing] = {}
        self._by_name: dict[tuple[str, str], list[Thing]] = {}
        self._by_site: dict[tuple[str, str, str], list[Thing]] = {}
        self._by_rack: dict[tuple[str, str, str, str], list[Thing]] = {}
        for of in ITEM_TABLES:
            listed = [
                (table, item) for table in tables if table.name == NETBOX + of for item in entries_of(table, Item)
            ]
            # Pages of a list overlap if it grows while they are fetched.
            added = [self._add(of, item, table) for table, item in listed if (of, item.ref.id) not in self._by_id]
            for thing in added:
                self._place(thing)

    def candidates(self, of: str, ref: Ref, place: Place, panel: Ref | None = None) -> list[Thing]:
        """What the reference may mean. The site must fit; the rest only chooses among namesakes."""
        if found := self._by_id.get((of, ref.id)):
            return [found]
        shown = _SHOWN.fullmatch(ref.name)
        named = self._named(of, ref.name, place) or (self._named(of, shown[1], place) if shown else [])
        if not named and shown and (found := self._by_id.get((of, shown[2]))) and not found.item.ref.name:
            return [found]
        tests: Sequence[Callable[[Thing], bool]] = (
            lambda thing: panel is not None and _same(thing.item.parent, panel),
            lambda thing: _same(thing.item.place.rack, place.rack),
            lambda thing: _same(thing.item.parent if of == "locations" else thing.item.place.location, place.location),
        )
        named = [thing for thing in named if not (ref.id and thing.item.ref.id)]
        for test in tests:
            if len(named) > 1:
                named = list(filter(test, named)) or named
        return named

    def unlisted(self, of: str, ref: Ref, place: Place, table: Table, row: int, parent: Ref | None = None) -> Thing:
        """Something that only a reference names."""
        thing = self._add(of, Item(row, ref, place, parent or Ref()), table)
        thing.is_listed = False
        if of in self._loaded:
            thing.warnings.append(f"{table.file} names it, but it is not among NetBox's {of.replace('-', ' ')}.")
        self._place(thing)
        return thing

    def _named(self, of: str, name: str, place: Place) -> list[Thing]:
        key, site = name.casefold(), place.site
        # A shortcut for a name that repeats in every rack.
        if place.rack and (racked := self._by_rack.get((of, key, site, place.rack.name))):
            return racked
        if not site:
            return self._by_name.get((of, key), [])
        return self._by_site.get((of, key, site.casefold())) or self._by_site.get((of, key, ""), [])

    def _add(self, of: str, item: Item, table: Table) -> Thing:
        name = item.ref.name
        kind = _KINDS.get(of) or (kind_of_location(name) if of == "locations" else kind_of_role(item.role))
        thing = Thing(of, item, table, kind, site=item.place.site)
        self.things.append(thing)
        if item.ref.id:
            self._by_id[of, item.ref.id] = thing
        if name:
            self._by_name.setdefault((of, name.casefold()), []).append(thing)
            self._by_site.setdefault((of, name.casefold(), thing.site.casefold()), []).append(thing)
            self._by_rack.setdefault((of, name.casefold(), thing.site, item.place.rack.name), []).append(thing)
        return thing

    def _place(self, thing: Thing) -> None:
        place, parent = thing.item.place, thing.item.parent
        if thing.of == "power-feeds":
            self._place_feed(thing)
            return
        if thing.of == "devices":
            thing.rack = self._referred(thing, "racks", place.rack, Place(place.site, place.location))
        within = Place(place.site, place.location, place.rack) if thing.of == "devices" else Place(place.site)
        container = self._referred(thing, thing.of, parent, within)
        if container and thing in (container, *container.wholes()):
            container = None
        thing.whole = (
            container
            or thing.rack
            or self._referred(thing, "locations", place.location, Place(place.site))
            or (None if thing.of == "sites" else self._referred(thing, "sites", Ref(place.site), Place()))
        )

    def _place_feed(self, feed: Thing) -> None:
        """A feed stands with its panel. Its rack is what it serves."""
        place = feed.item.place
        site = place.site
        if not site and len(racks := self.candidates("racks", place.rack, Place())) == 1:
            site = racks[0].site
        feed.panel = self._referred(feed, "power-panels", feed.item.parent, Place(site))
        feed.site = feed.panel.site if feed.panel else site
        feed.whole = feed.panel.whole if feed.panel else self._referred(feed, "sites", Ref(site), Place())
        feed.rack = self._referred(feed, "racks", place.rack, Place(feed.site, place.location))

    def _referred(self, thing: Thing, of: str, ref: Ref, place: Place) -> Thing | None:
        if not ref:
            return None
        found = [each for each in self.candidates(of, ref, place) if each is not thing]
        if of == "racks" and place.location and not ref.id:
            # Racks of one name in two locations are two racks, also if only devices name them.
            found = [r for r in found if not r.item.place.location or _same(r.item.place.location, place.location)]
        if len(found) > 1:
            thing.warnings.append(
                f"{len(found)} of NetBox's {of.replace('-', ' ')} are called {ref.name}, and the export does not say "
                "which is meant. `computekg fetch netbox` tells them apart."
            )
            return None
        return found[0] if found else self.unlisted(of, ref, place, thing.table, thing.item.row)


def _same(one: Ref, other: Ref) -> bool:
    if one.id and other.id:
        return one.id == other.id
    return bool(one.name) and one.name.casefold() == other.name.casefold()
