"""The load on racks, halls and feeds, against their power limits."""

from collections import defaultdict
from collections.abc import Container, Iterator
from heapq import heapify, heappop, heappush

from computekg.ingest.build.parts import Parts, Sum
from computekg.ingest.build.rollups import exceeds, watts
from computekg.ingest.statements import as_decimal
from computekg.rdf.literals import float_of, literal
from computekg.rdf.terms import CKG
from computekg.rdf.triples import Triple
from computekg.rdf.walks import components, reachable
from computekg.reasoner.check.findings import Finding, Severity

Consumer = str | tuple[str, ...]
"""Something that feeds others in turn, or all the end consumers that share these feeds."""


class Loads:
    def __init__(self, parts: Parts, draws: Sum) -> None:
        self._parts = parts
        self._draws = draws
        self._stated: dict[str, tuple[str, ...]] = {}
        self._suppliers: set[str] = set()
        self._powering: dict[str, Container[str]] = {}
        for fed, feed in sorted(set(parts.links(CKG.poweredBy))):
            live = (feed,) if parts.status(feed) == "operational" and feed != fed else ()
            self._stated[fed] = self._stated.get(fed, ()) + live
            self._suppliers.add(feed)
        self._feeds: dict[Consumer, tuple[str, ...]] = {feed: self._feeds_of(feed) for feed in sorted(self._suppliers)}
        self._demand: dict[Consumer, float] = defaultdict(float)
        for holder, draw in sorted(draws.own.items()) if self._suppliers else ():
            if parts.is_installed(holder) and parts.status(holder) in ("operational", "offline"):
                self._demand[holder if holder in self._suppliers else self._feeds_of(holder)] += draw
        self._feeds |= {feeds: feeds for feeds in self._demand if isinstance(feeds, tuple)}
        downstream_first = [member for cycle in components(self._feeds) for member in cycle][::-1]
        self._rank = {consumer: rank for rank, consumer in enumerate(downstream_first)}
        self._in_order = downstream_first
        self._consumers: dict[str, list[Consumer]] = defaultdict(list)
        self.carried: dict[str, float] = {}
        for consumer in downstream_first:
            self._pass_on(consumer)

    def _feeds_of(self, node: str) -> tuple[str, ...]:
        """Its own live feeds or, if it names none, those of the nearest whole that it does not itself help to power."""
        if node in self._stated:
            return self._stated[node]
        wholes = (whole for whole in self._parts.above(node) if whole in self._stated)
        if node not in self._suppliers:
            return self._stated.get(next(wholes, ""), ())
        if self._parts.is_a(node, CKG.Generator):
            return ()
        return self._stated.get(next((whole for whole in wholes if node not in self._upstream(whole)), ""), ())

    def _upstream(self, whole: str) -> Container[str]:
        if whole not in self._powering:
            self._powering[whole] = reachable([whole], self._stated)
        return self._powering[whole]

    def _pass_on(self, consumer: Consumer) -> None:
        # A loop of feeds is cut where it closes.
        feeds = self._feeds[consumer] = tuple(f for f in self._feeds[consumer] if self._rank[f] > self._rank[consumer])
        for feed in feeds:
            self._consumers[feed].append(consumer)
            if consumer in self._demand:
                share = self._demand[consumer] / len(feeds)
                self.carried[feed] = self.carried.get(feed, 0) + share
                self._demand[feed] += share

    def _load(self, node: str) -> float | None:
        if node in self._suppliers:
            return self.carried.get(node)
        return self._draws.inside.get(node, self._draws.stated.get(node))

    def values(self) -> Iterator[Triple]:
        graph, entities = self._parts.graph, self._parts.provenance.entities
        inside = (whole for whole in self._draws.inside if entities[whole].kind == "component")
        for node in {*self.carried, *inside, *graph.pairs(CKG.powerLimitMW)}:
            if (load := self._load(node)) is not None and not graph.objects(node, CKG.loadMW):
                yield node, CKG.loadMW, literal(as_decimal(load))

    def findings(self) -> Iterator[Finding]:
        graph, name = self._parts.graph, self._parts.provenance.name
        limited = [node for node in graph.pairs(CKG.powerLimitMW) if self._parts.is_installed(node)]
        worst = self._worst() if self._suppliers.intersection(limited) else {}
        for node in limited:
            limit, load = float_of(graph.value(node, CKG.powerLimitMW)), self._load(node)
            if limit is None or load is None:
                continue
            over = f"over its limit of {watts(limit)}."
            if exceeds(load, limit):
                message = f"{'carries' if node in self._suppliers else 'holds'} {watts(load)}, {over}"
            elif node in worst and exceeds(worst[node][0], limit):
                message = f"would carry {watts(worst[node][0])} without {name(worst[node][1])}, {over}"
            else:
                continue
            fix = "Move some of the load, or correct the limit."
            yield self._parts.provenance.finding(
                Severity.WARNING, node, f"{name(node)} {message}", predicate=CKG.powerLimitMW, fix=fix
            )

    def _worst(self) -> dict[str, tuple[float, str]]:
        """Each feed's highest load with one other lost, and the nearest loss that causes it."""
        worst: dict[str, tuple[float, str]] = {}
        for lost in self._in_order:
            if isinstance(lost, str):
                for feed, change in self._changes_without(lost).items():
                    load = self.carried.get(feed, 0) + change
                    if change > 0 and exceeds(load, worst.get(feed, (0, ""))[0]):
                        worst[feed] = load, lost
        return worst

    def _changes_without(self, lost: str) -> dict[str, float]:
        """Visits only what the lost feed powers and what lies upstream of that, never the whole estate."""
        dead: set[Consumer] = {lost}
        touched, waiting = {self._rank[lost]}, [lost]
        while waiting:
            for consumer in self._consumers.get(waiting.pop(), ()):
                touched.add(self._rank[consumer])
                if consumer not in dead and dead.issuperset(self._feeds[consumer]):
                    dead.add(consumer)
                    waiting += [consumer] if isinstance(consumer, str) else []
        queue = list(touched)
        heapify(queue)
        changes: dict[str, float] = defaultdict(float)
        while queue:
            consumer = self._in_order[heappop(queue)]
            feeds, before = self._feeds[consumer], self._demand.get(consumer, 0)
            live = [] if consumer in dead else [feed for feed in feeds if feed not in dead]
            after = before + (changes.get(consumer, 0) if isinstance(consumer, str) else 0)
            for feed in feeds:
                changes[feed] += (after / len(live) if feed in live else 0) - before / len(feeds)
                if self._rank[feed] not in touched:
                    touched.add(self._rank[feed])
                    heappush(queue, self._rank[feed])
        return changes
