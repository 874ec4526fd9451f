"""The path by which one thing depends on another, as `why` shows it."""

from collections import ChainMap
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from computekg.analysis.answers.buildouts import members_of
from computekg.analysis.index.loss_paths import Paths
from computekg.analysis.index.losses import losses
from computekg.analysis.index.read_index import Index
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.rdf.terms import CKG, INFRA
from computekg.reasoner.loss.links import Link, Path, is_model_labelled
from computekg.reasoner.owl.expressions import Role


class Grounds(NamedTuple):
    path: Path
    is_harmless: bool = False
    """Whether the path only connects a facility or a service with the target, and carries no loss."""


class Setting(NamedTuple):
    """That of the answer whose path is to be explained."""

    evidence: str
    day: date | None
    since: date | None
    also: Sequence[int]
    shortest: bool


def grounds_for(index: Index, node: int, predicate: str, target: int, setting: Setting) -> Grounds | None:
    """The statement itself; else the links that carry the target's loss; else any chain, sourced if there is one."""
    known, can_lose = losses(index), index.directory.kinds[node] in (*FACILITY_KINDS, "service")
    evidence, day, is_dependency = setting.evidence, setting.day, predicate == INFRA.dependsOn
    if is_dependency and (path := _in_scenario(index, node, target, setting)):
        return Grounds(path)
    for link in index.dependencies(evidence).leaving.get(node, ()) if not setting.shortest else ():
        if link.object == target and link.relation == Role(predicate) and not link.is_model_labelled:
            is_idle = can_lose and target in known.network.facts.statuses
            harm = known.scenario((target,), evidence).paths.of(known.contents(node, day)) if is_idle else None
            return Grounds((link,), is_harmless=is_idle and harm is None)
    paths = known.scenario((target,), evidence).paths
    contents = known.contents(node, day)
    if not is_dependency:
        path = paths.of(contents) if can_lose and paths.is_certain(contents) else None
        return Grounds(path) if path else None
    harm = paths.of(contents)
    if harm and not setting.shortest:
        return Grounds(harm)
    for standard in dict.fromkeys((evidence if setting.shortest else "sourced", evidence)):
        graph = index.dependencies(standard)
        leaving = ChainMap(_links_on(index, node, standard, day), graph.leaving) if day else None
        if path := graph.path(node, target, leaving):
            return Grounds(path, is_harmless=can_lose and not harm)
    if index.directory.kinds[node] == "buildout":
        harm = harm or _through_members(index, node, paths, setting)
    return Grounds(harm) if harm else None


def _through_members(index: Index, buildout: int, paths: Paths, setting: Setting) -> Path | None:
    """A loss can reach a buildout's facilities by a market or a country, which no chain of dependencies shows."""
    known, found = losses(index), []
    for link in _to_members(index, buildout, setting.evidence, setting.day):
        if path := paths.of(known.contents(link.object, setting.day)):
            found.append((link, *path))
    return min(found, key=lambda path: (is_model_labelled(path), len(path)), default=None)


def _to_members(index: Index, buildout: int, evidence: str, day: date | None) -> list[Link]:
    members = members_of(index, buildout, day=day)
    counted = {members.table.nodes[at] for at in members.counted.mask.nonzero()[0]} if members else set()
    links = index.links.of(CKG.inBuildout, sourced=evidence == "sourced")
    return [link.turned() for link in links if link.object == buildout and link.subject in counted]


def _in_scenario(index: Index, node: int, target: int, setting: Setting) -> Path | None:
    """The item's path in an `impact` with several targets or with `since`, if it leads to this target."""
    kind, known = index.directory.kinds[node], losses(index)
    if setting.shortest or not (setting.also or setting.since) or kind not in index.all_tables:
        return None
    position = index.all_tables[kind].positions.get(node)
    if position is None:
        return None
    contents = known.contents_in(known.capacity(kind, setting.day, setting.since), position)
    path = known.scenario(tuple(sorted({target, *setting.also})), setting.evidence).paths.of(contents)
    return path if path and path[-1].object == target else None


def _links_on(index: Index, node: int, evidence: str, day: date) -> dict[int, list[Link]]:
    """The links that were others on that day: a buildout's to its facilities, and each site's to its chips."""
    leaving, known = index.dependencies(evidence).leaving, losses(index)
    installed = index.relations.implying(CKG.runsOn)

    def kept(subject: int, without: set[Role]) -> list[Link]:
        return [link for link in leaving.get(subject, ()) if link.relation not in without]

    changed = {
        table.nodes[position]: [*kept(table.nodes[position], installed), *(chips.link for chips in stock.chips)]
        for kind, table in index.tables.items()
        for position, stock in known.capacity(kind, day).stocks.items()
    }
    if index.directory.kinds[node] == "buildout":
        own = _to_members(index, node, evidence, day)
        changed[node] = [*kept(node, {Role(CKG.inBuildout, backwards=True)}), *own]
    return changed
