"""A target's exposure on a given day, when sites held other chips than they do now."""

from datetime import date

import numpy as np

from computekg.analysis.index.arrays import Links
from computekg.analysis.index.facility_table import FacilityTable, State
from computekg.analysis.index.links import Link, Path, cost_of
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.supply import Exposure, Supply
from computekg.rdf.terms import CKG
from computekg.reasoner.owl.expressions import Role


def exposure_on(index: Index, supply: Supply, target: int, day: date | None) -> Exposure:
    if day is None or not any(history.has_dated_chips.any() for history in index.histories.values()):
        return supply.exposure(target)
    kinds = [(index.tables[kind], history) for kind, history in index.histories.items()]
    held = [(table.span.start, history.on(day).holdings.links) for table, history in kinds]
    return supply.exposure_with(
        target,
        np.concatenate([history.has_dated_chips for _, history in kinds]),
        Links(np.concatenate([start + k.keys for start, k in held]), np.concatenate([k.values for _, k in held])),
    )


def path_through_chips(index: Index, exposure: Exposure, table: FacilityTable, state: State, position: int) -> Path:
    """A shortest path that starts at a chip counted at the site by then; empty if there is none."""
    site, dependents = table.nodes[position], exposure.dependents
    counted = _chip_counts(index).get(site)
    if counted is None or state is table.present:
        return ()
    paths = [
        (counted._replace(object=chip, relation=Role(CKG.runsOn)), *route.path)
        for chip, _ in state.holdings.of(position)
        if (route := dependents.lost.get(chip) or dependents.core.get(chip))
    ]
    return min(paths, key=cost_of, default=())


@kept
def _chip_counts(index: Index) -> dict[int, Link]:
    """For each site, a link to one of its dated counts of chips, which tells their source."""
    return {link.subject: link for link in index.links.of(CKG.hasChipObservation)}
