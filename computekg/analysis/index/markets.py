"""Who provides each input of the chip supply chain."""

from pydantic import Field

from computekg.analysis.index.directory import Directory
from computekg.analysis.replies import Named
from computekg.rdf.literals import float_of, text_of
from computekg.rdf.terms import CKG


class Provider(Named):
    share_percent: float | None = Field(description="Its part of the world market", examples=[61.0])
    year: int | None

    def __str__(self) -> str:
        return self.name if self.share_percent is None else f"{self.name} {self.share_percent:g}%"


def read_markets(directory: Directory) -> dict[int, list[Provider]]:
    """Each input's named providers, the largest first, each with its newest share."""
    found: dict[int, dict[int, tuple[float, float]]] = {
        node: dict.fromkeys(providers, (-1.0, -1.0)) for node, providers in directory.links(CKG.providedBy).items()
    }
    query = """SELECT ?input ?provider ?year ?share ?part { ?input ckg:hasProvision ?part . ?part ckg:provider ?provider
        OPTIONAL { ?part ckg:year ?year } OPTIONAL { ?part ckg:sharePercent ?share } }"""
    for market, provider, year, share, _ in directory.snapshot.select(query):
        own = found.setdefault(directory.node(text_of(market)), {})
        node, percent = directory.node(text_of(provider)), float_of(share)
        own[node] = max(own.get(node, (-1.0, -1.0)), (float_of(year) or -1.0, -1.0 if percent is None else percent))
    return {
        market: [
            Provider(
                **dict(directory.named(node)),
                share_percent=share if share >= 0 else None,
                year=round(year) if year >= 0 else None,
            )
            for node, (year, share) in sorted(own.items(), key=lambda item: (-item[1][1], item[0]))
        ]
        for market, own in found.items()
    }
