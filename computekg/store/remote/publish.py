"""Copying a snapshot to another SPARQL store, so that its readers see all of it or none."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

from computekg.errors import BackendError, ParameterError
from computekg.progress import Progress, silent
from computekg.rdf.literals import literal, number_of
from computekg.rdf.ntriples import batches
from computekg.rdf.triples import Triple
from computekg.store.remote.endpoint import Credentials, Endpoint, RefusedError
from computekg.store.remote.publication import BEGUN, PART, RULES, SEALED, STANDS_FOR, Publication, to_published
from computekg.store.remote.published import PublishedSnapshots
from computekg.store.remote.server import Server
from computekg.store.remote.uploads import Uploads, ways_to_write
from computekg.store.snapshots import LocalSnapshot

Sizes = Mapping[str | None, int]


@dataclass(frozen=True)
class Published:
    snapshot: str
    endpoint: str
    """The address, without credentials."""
    graphs: int
    triples: int
    default_graph: str
    """The store's name for the graph that holds our default graph."""
    unchanged: bool
    """The snapshot was already the current one there, and whole, so nothing was sent."""
    notes: tuple[str, ...] = ()


def publish(
    snapshot: LocalSnapshot,
    url: str,
    credentials: Credentials | None = None,
    progress: Progress = silent,
    *,
    store_url: str | None = None,
    update_url: str | None = None,
    batch_size: int | None = None,
    timeout: float = 300,
) -> Published:
    """`store_url` or `update_url` says where to write if that cannot be told from `url`. `timeout` is per request."""
    if batch_size is not None and batch_size < 1:
        raise ParameterError("batch size", "must be at least 1")
    publication = Publication(snapshot.folder.name)
    sizes = {graph: _size(snapshot, graph) for graph in (None, *snapshot.graphs())}
    notes: tuple[str, ...] = ()

    def on_wait(seconds: float) -> None:
        progress(f"The store is busy; waiting {seconds:.1f} s", 0, None)

    with closing(Endpoint(url, credentials, on_wait)) as endpoint:
        publications = PublishedSnapshots(Server(endpoint), timeout)
        unchanged = publications.current() == publication and not _miscounts(publications, publication, sizes)
        if not unchanged:
            turn = max([0, *publications.turns(BEGUN).values(), *publications.turns(SEALED).values()]) + 1
            uploads = _begin(ways_to_write(endpoint, timeout, store_url, update_url), publications, publication, turn)
            job = _Job(publications, uploads, publication, turn, batch_size or uploads.batch_size)
            job.copy_and_seal(snapshot, sizes, progress)
            notes = job.drop_older(progress)
    return Published(
        snapshot.id, endpoint.name, len(sizes), sum(sizes.values()), publication.graph(None), unchanged, notes
    )


def _size(snapshot: LocalSnapshot, graph: str | None) -> int:
    dataset = "" if graph is None else f"FROM <{graph}>"
    ((count,),) = snapshot.select(f"SELECT (COUNT(*) AS ?triples) {dataset} {{ ?s ?p ?o }}")
    return int(number_of(count) or 0)


def _miscounts(publications: PublishedSnapshots, publication: Publication, sizes: Sizes) -> list[str]:
    found = {graph: publications.size(publication.graph(graph)) for graph in sizes}
    return [
        f"{found[graph]:,} triples of {graph or 'the default graph'} instead of {size:,}"
        for graph, size in sizes.items()
        if found[graph] != size
    ]


def _begin(ways: list[Uploads], publications: PublishedSnapshots, publication: Publication, turn: int) -> Uploads:
    """The first way of writing whose triple a query can then see."""
    refusals = []
    for way in ways:
        try:
            way.add(publication.manifest, [(publication.iri, BEGUN, literal(turn))])
        except RefusedError as refusal:
            refusals.append(refusal)
            continue
        if publications.turns(BEGUN).get(publication, 0) >= turn:
            return way
    for refused in refusals:
        if refused.status not in (400, 404, 405, 415):
            raise BackendError(f"Nothing was published. {refused}")
    tried = ", ".join(way.url.path for way in ways)
    raise BackendError(
        f"Nothing was published: {ways[0].endpoint.name} takes no writes at {tried}. "
        "Give its Graph Store address with --store-url, or its SPARQL Update address with --update-url."
    )


@dataclass(frozen=True)
class _Job:
    publications: PublishedSnapshots
    uploads: Uploads
    publication: Publication
    turn: int
    batch_size: int

    def copy_and_seal(self, snapshot: LocalSnapshot, sizes: Sizes, progress: Progress) -> None:
        try:
            self._copy(snapshot, sizes, progress)
            progress("Counting what arrived", 0, None)
            if miscounts := _miscounts(self.publications, self.publication, sizes):
                raise BackendError(f"The store holds {'; '.join(miscounts)}.")
        except BackendError as error:
            with suppress(BackendError):  # Otherwise the next publish clears it away.
                if not self.publications.is_sealed(self.publication):
                    # Not by its manifest, which a later publisher may have dropped while we wrote.
                    self._drop(self.publication, [self.publication.graph(graph) for graph in sizes])
            raise BackendError(f"Nothing was published, and readers see what they saw before. {error}") from None
        self.uploads.add(self.publication.seal, [(self.publication.iri, SEALED, literal(self.turn))])

    def _copy(self, snapshot: LocalSnapshot, sizes: Sizes, progress: Progress) -> None:
        publication = self.publication
        entries: list[Triple] = [(publication.iri, PART, publication.graph(graph)) for graph in sizes]
        entries += [(publication.graph(graph), STANDS_FOR, graph) for graph in sizes if graph]
        entries.append((publication.iri, RULES, f"{RULES}:{snapshot.rules}"))
        for batch in batches(entries, self.batch_size):
            self._send(publication.manifest, batch)
        done, total = 0, sum(sizes.values())
        for graph in sizes:
            triples = ((str(to_published(s)), p, to_published(o)) for s, p, o in snapshot.triples(graph))
            for batch in batches(triples, self.batch_size):
                self._send(publication.graph(graph), batch)
                done += len(batch)
                progress("Publishing", done, total)

    def _send(self, graph: str, batch: list[Triple]) -> None:
        """Adding a triple twice does no harm, so a batch that the store finds too large goes again in halves."""
        try:
            self.uploads.add(graph, batch)
        except RefusedError as refusal:
            if refusal.status not in (400, 413, 500) or len(batch) == 1:
                raise
            self._send(graph, batch[: len(batch) // 2])
            self._send(graph, batch[len(batch) // 2 :])

    def drop_older(self, progress: Progress) -> tuple[str, ...]:
        """Keep the one before this for readers in flight, and any that another publisher has begun since."""
        progress("Dropping older snapshots", 0, None)
        try:
            sealed = self.publications.turns(SEALED)
            kept = [*sealed][:2]
            for publication, turn in self.publications.turns(BEGUN).items():
                if turn < self.turn and publication not in kept:
                    self._drop(publication, self.publications.parts(publication))
        except BackendError as error:
            return (f"Older snapshots were not all dropped; the next publish tries again. {error}",)
        if kept[:1] != [self.publication]:
            return ("Another publish began after this one and has already replaced it.",)
        return ()

    def _drop(self, publication: Publication, parts: list[str]) -> None:
        for graph in (publication.seal, *parts, publication.manifest):
            self.uploads.drop(graph)
