"""What NetBox's cables and ports say: what powers what, and what each device's way into the network is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from computekg.ingest.inventories.entries import NETBOX, End, Link, Place, entries_of
from computekg.ingest.inventories.netbox import words
from computekg.ingest.inventories.netbox.estate import Estate, Thing
from computekg.rdf.terms import CKG
from computekg.rdf.walks import reachable
from computekg.store.record import Table

_SUPPLIES = ("poweroutlet", "powerfeed")
_PATCHES = ("frontport", "rearport")
_USED = ("", "interface", "powerport", *_SUPPLIES, *_PATCHES)
_UPSTREAM = {"pdu": 1, "ups": 2, "generator": 3, "feed": 4}


class Need(NamedTuple):
    consumer: Thing
    role: str
    provider: Thing


class Evidence(NamedTuple):
    table: Table
    row: int


class _Plug(NamedTuple):
    """One end of a link, with its device or feed."""

    thing: Thing
    port: str
    kind: str

    @property
    def key(self) -> tuple[Thing, str]:
        return self.thing, self.port


class _Wire(NamedTuple):
    link: Link
    near: _Plug
    far: _Plug | None
    evidence: Evidence


class Wiring:
    def __init__(self, estate: Estate, tables: Sequence[Table]) -> None:
        self.needs: dict[Need, Evidence] = {}
        self.ports: dict[Thing, dict[str, tuple[Link, Evidence]]] = {}
        """Each device's power ports."""
        self._estate = estate
        self._cables: set[str] = set()
        # Cables come first, since only they give the site of both ends.
        in_order = sorted(tables, key=lambda table: table.name != NETBOX + "cables")
        wires = [wire for table in in_order for link in entries_of(table, Link) if (wire := self._wire(link, table))]
        self._kinds = {plug.key: plug.kind for wire in wires for plug in (wire.near, wire.far) if plug and plug.kind}
        self._traced = {wire.near.key for wire in wires if wire.evidence.table.name != NETBOX + "cables"}
        unusable = {wire.near.key for wire in wires if wire.link.is_management or not wire.link.is_live}
        unusable |= {wire.far.key for wire in wires if wire.far and not wire.link.is_live}
        self._network: dict[tuple[Thing, Thing], Evidence] = {}
        for link, near, far, evidence in wires:
            if near.kind == "powerport" and (link.allocated_w or link.maximum_w):
                self.ports.setdefault(near.thing, {})[near.port] = link, evidence
            if far and far.thing is not near.thing and not unusable & {near.key, far.key}:
                self._follow(link, self._typed(near), self._typed(far), evidence)
        self._add_feeds()
        self._add_network()

    def _wire(self, link: Link, table: Table) -> _Wire | None:
        if link.near.kind not in _USED or (link.far and link.far.kind not in _USED):
            return None
        evidence, is_cable = Evidence(table, link.row), table.name == NETBOX + "cables"
        is_repeated = not is_cable and link.cable in self._cables
        if is_cable and link.cable:
            self._cables.add(link.cable)
        near = self._plug(link.near, evidence, is_repeated)
        far = None
        if link.far:
            nearby = Place(near.thing.site, rack=near.thing.item.place.rack) if near else None
            far = self._plug(link.far, evidence, is_repeated, nearby, may_be_feed=link.near.kind == "powerport")
        return _Wire(link, near, far, evidence) if near else None

    def _plug(
        self, end: End, evidence: Evidence, is_repeated: bool, nearby: Place | None = None, may_be_feed: bool = False
    ) -> _Plug | None:
        """An export without types has a feed's name with no device, or with the feed's panel as its device."""
        estate = self._estate
        is_feed = end.kind == "powerfeed" if end.kind else not end.owner or (may_be_feed and self._is_panel(end))
        if is_feed:
            of, ref, parent = "power-feeds", end.port, end.owner
        else:
            of, ref, parent = "devices", end.owner, None
        found = estate.candidates(of, ref, end.place, parent)
        if len(found) > 1 and nearby:
            at_site = [thing for thing in found if thing.site == nearby.site] or found
            found = [thing for thing in at_site if thing.item.place.rack == nearby.rack] or at_site
        if len(found) > 1:
            if not is_repeated:
                found[0].warnings.append(
                    f"{evidence.table.file}, row {evidence.row}, may mean it or a namesake, so that link is left out. "
                    "Export All Data, or use `computekg fetch netbox`."
                )
            return None
        # Without its type, an end with no device may as well be a circuit's.
        if not found and (not ref or (of == "power-feeds" and not end.kind and not end.owner)):
            return None
        thing = found[0] if found else estate.unlisted(of, ref, end.place, *evidence, parent)
        if not found and of == "devices":
            thing.kind = words.kind_of_role(thing.name)
        return _Plug(thing, end.port.name, "powerfeed" if of == "power-feeds" else end.kind)

    def _is_panel(self, end: End) -> bool:
        return bool(self._estate.candidates("power-panels", end.owner, Place()))

    def _typed(self, plug: _Plug) -> _Plug:
        is_patch = words.is_patch_panel(plug.thing.item.role)
        return plug._replace(kind=plug.kind or self._kinds.get(plug.key) or ("frontport" if is_patch else ""))

    def _follow(self, link: Link, near: _Plug, far: _Plug, evidence: Evidence) -> None:
        kinds = {near.kind, far.kind}
        if kinds == {""} and (link.medium.lower() == "power" or not link.medium):
            near, far = (plug._replace(kind=words.power_kind_of_port(plug.port)) for plug in (near, far))
            kinds = {near.kind, far.kind}
        if kinds & {"powerport", *_SUPPLIES} or link.medium.lower() == "power":
            self._add_power(near, far, evidence)
        elif any(words.is_management(plug.port) or _is_management_switch(plug.thing) for plug in (near, far)):
            return
        elif kinds.isdisjoint(_PATCHES):
            self._network.setdefault((near.thing, far.thing), evidence)
        else:
            for plug in (near, far):
                if plug.kind not in _PATCHES and plug.key not in self._traced:
                    plug.thing.warnings.append(
                        f"the cable from {plug.port} ends at a patch panel. Ingest NetBox's interfaces to follow it."
                    )

    def _add_power(self, one: _Plug, other: _Plug, evidence: Evidence) -> None:
        def height(plug: _Plug) -> tuple[int, int]:
            return (plug.kind in _SUPPLIES) - (plug.kind == "powerport"), _UPSTREAM.get(plug.thing.kind, 0)

        if height(one) == height(other):
            one.thing.warnings.append(
                f"the export does not say whether it powers {other.thing.name} or the reverse. "
                "Ingest NetBox's power ports too."
            )
            return
        consumer, provider = (plug.thing for plug in sorted((one, other), key=height))
        if provider.kind == "component":
            provider.kind = "pdu"
        self.needs.setdefault(Need(consumer, CKG.poweredBy, provider), evidence)

    def _add_feeds(self) -> None:
        """A rack's feeds stand for the cables to its PDUs, where NetBox has none of those."""
        cabled = {need.provider.rack for need in self.needs if need.provider.of == "power-feeds"}
        for feed in self._estate.things:
            evidence = Evidence(feed.table, feed.item.row)
            if feed.panel:
                self.needs[Need(feed, CKG.poweredBy, feed.panel)] = evidence
            if feed.of == "power-feeds" and feed.rack and feed.rack not in cabled:
                self.needs[Need(feed.rack, CKG.poweredBy, feed)] = evidence

    def _add_network(self) -> None:
        """A PDU goes on working without its switch, and a link between equals is no way up for either."""
        hops = self._hops_from_nodes()
        for pair, evidence in self._network.items():
            for lower, upper in (pair, pair[::-1]):
                if upper.kind == "switch" and (lower.kind in ("node", "component") or _is_below(lower, upper, hops)):
                    self.needs.setdefault(Need(lower, CKG.connectedTo, upper), evidence)

    def _hops_from_nodes(self) -> dict[Thing, int]:
        switches: dict[Thing, list[Thing]] = {}
        for one, other in self._both_ways():
            if other.kind == "switch":
                switches.setdefault(one, []).append(other)
        hops: dict[Thing, int] = {}
        for thing, before in reachable((thing for thing in switches if thing.kind == "node"), switches).items():
            hops[thing] = 0 if thing == before else hops[before] + 1
        return hops

    def _both_ways(self) -> Iterator[tuple[Thing, Thing]]:
        for one, other in self._network:
            yield from ((one, other), (other, one))


def _is_management_switch(thing: Thing) -> bool:
    return thing.kind == "switch" and (words.is_management(thing.item.role) or words.is_management(thing.name))


def _is_below(lower: Thing, upper: Thing, hops: dict[Thing, int]) -> bool:
    """By the switches' roles or names, and otherwise by their distance from the nodes."""
    if lower.kind != "switch":
        return False
    low, high = (words.tier_of(thing.item.role, thing.name) for thing in (lower, upper))
    if low is None or high is None:
        low, high = hops.get(lower), hops.get(upper)
    return low is not None and high is not None and low < high
