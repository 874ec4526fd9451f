"""On random estates and supply chains, cycles included, the answers are those of a naive evaluator."""

from itertools import pairwise
from random import Random

import pytest

from computekg.reasoner.loss.holders import MEASURES
from computekg.store.record import Tier
from tests.analysis.graphs import Asker, Sheet
from tests.reasoner.loss.naive import Naive
from tests.reasoner.loss.worlds import random_world, write

pytestmark = pytest.mark.slow

SEEDS = range(8)
WORLDS = {seed: random_world(seed) for seed in SEEDS}
KINDS = ("cluster", "site", "service")


@pytest.fixture(scope="module")
def graph():
    """All the worlds in one build, each with an owner of its own."""
    sheets = Sheet(), Sheet("public", Tier.PUBLIC), Sheet("labelled", Tier.MODEL_LABELLED)
    for seed, world in WORLDS.items():
        write(world, f"Owner {seed}", *sheets)
    return Asker(*sheets)


def of_kind(world, kind):
    return [name for name, thing in world.items() if thing.kind == kind and not thing.is_design]


def scenarios(seed, count):
    random = Random(seed)
    return [random.sample(list(WORLDS[seed]), random.choice([1, 1, 2, 3, 5])) for _ in range(count)]


def impact(graph, seed, targets, **given):
    return graph.impact(id=targets[0], also=targets[1:], owner=f"Owner {seed}", **given)


@pytest.mark.parametrize("seed", SEEDS)
def test_impact_agrees_with_the_naive_evaluator(graph, seed):
    world = WORLDS[seed]
    for number, targets in enumerate(scenarios(seed, 18)):
        evidence = "sourced" if number % 3 == 0 else "any"
        naive = {horizon: Naive(world, targets, horizon, evidence == "sourced") for horizon in ("outage", "supply")}
        for kind in KINDS:
            reply = impact(graph, seed, targets, kind=kind, evidence=evidence)
            assert {item.name for item in reply.items} == set(filter(naive["supply"].is_affected, of_kind(world, kind)))
            for horizon, expected in naive.items():
                for item in reply.items:
                    lost, at_risk = getattr(item, f"{horizon}_lost"), getattr(item, f"{horizon}_at_risk")
                    assert (lost, lost + at_risk) == pytest.approx(expected.shares(item.name), abs=1e-6), targets
                for measure in ("gpu_count", "h100_equivalents", "it_power_mw"):
                    hold_sums(getattr(reply, horizon), of_kind(world, kind), expected, measure)
            for item in reply.items:
                hold_path(graph, item, naive)


def hold_sums(horizon, wholes, naive, measure):
    expected = [0, 0, 0, 0]
    for whole in wholes:
        lost, exposed = naive.shares(whole, measure)
        for place, share in enumerate((lost, exposed - lost, naive.unknown(whole, measure), 1)):
            expected[place] += share * size_of(naive, whole, measure)
    found = [getattr(amounts, measure) or 0 for _, amounts in horizon]
    assert found == pytest.approx(expected, abs=0.51 if measure == "gpu_count" else 1e-5), (naive.targets, measure)


def size_of(naive, whole, measure):
    if measure == "h100_equivalents":
        return 1000 * (naive.world[whole].kind == "cluster")
    parts = [naive.world[name] for name in (whole, *naive.parts(whole))]
    return sum(sum(part.chips.values()) if measure == "gpu_count" else part.draw or 0 for part in parts)


def hold_path(graph, item, naive):
    """It goes by stated links to a target, and only through what suffers the item's gravest loss."""
    world, targets, sourced = naive["supply"].world, naive["supply"].targets, naive["supply"].sourced
    assert [step.from_ for step in item.path] == [item.id, *(step.to for step in item.path)][:-1]
    stops = [item.name, *(step.to_name for step in item.path)]
    assert stops[-1] in targets
    for step, (start, end) in zip(item.path, pairwise(stops), strict=True):
        role = step.relation.removeprefix("^")
        subject, value = (start, end) if role == step.relation else (end, start)
        assert (role, value) in links_of(world, subject), (targets, item.path)
        assert step.model_labelled == ((role, value) in world[subject].labelled)
        assert not (sourced and step.model_labelled)
    gravest, number = naive["outage" if item.outage_lost else "supply"], 0 if item.supply_lost else 1
    for stop in stops:
        inside = (gravest.own[name] for name in (stop, *gravest.parts(stop)))
        held = (numbers for *_, numbers in gravest.chips(stop))
        assert any(numbers[number] for numbers in (*inside, *held)), (targets, item.path)
    if not any(step.model_labelled for step in item.path):
        return
    by_sourced = Naive(world, targets, "outage" if item.outage_lost else "supply", sourced=True)
    assert by_sourced.shares(item.name)[number] < gravest.shares(item.name)[number], (targets, item.path)


def links_of(world, name):
    thing = world[name]
    role, members, _ = thing.group or (None, (), 0)
    stated = {
        "partOf": thing.wholes,
        "hasPart": [*thing.designs, *(part for part in world if name in world[part].wholes)],
        "hostedAt": [thing.host],
        "runsOn": thing.chips,
        "variantOf": [thing.family],
        "basedIn": [thing.home],
        "providedBy": thing.market,
        "isTypeOf": [thing.broader],
        "goesInto": [thing.next_step],
    }
    links = (*stated.items(), *thing.needs.items(), (role, members))
    return {(role, other) for role, others in links for other in others}


@pytest.mark.parametrize("seed", SEEDS)
def test_losing_more_never_loses_less(graph, seed):
    targets = Random(seed).sample(list(WORLDS[seed]), 8)
    for kind in ("cluster", "site"):
        replies = [impact(graph, seed, targets[:count], kind=kind) for count in range(1, len(targets) + 1)]
        for measure in MEASURES[1:]:
            figures = [
                [
                    sum(getattr(part, measure) or 0 for part in parts)
                    for horizon in (reply.outage, reply.supply)
                    for parts in ([horizon.lost], [horizon.lost, horizon.at_risk])
                ]
                for reply in replies
            ]
            assert all(less <= more + 1e-5 for pair in pairwise(figures) for less, more in zip(*pair, strict=True))
            assert all(row[0] <= row[2] + 1e-5 and row[1] <= row[3] + 1e-5 for row in figures)


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_the_graph_and_the_chokepoints_name_what_costs_something_for_certain(graph, seed):
    world = WORLDS[seed]
    naive = {target: Naive(world, [target], "supply") for target in world}
    for kind in KINDS:
        certain = {(w, t) for w in of_kind(world, kind) for t in naive if t != w and naive[t].shares(w)[0]}
        pattern = f"?s ckg:ownedBy/rdfs:label 'Owner {seed}' ; ckg:kind '{kind}' ; ckg:criticallyDependsOn ?o ."
        assert set(graph.sparql(f"SELECT ?w ?t {{ {pattern} ?s rdfs:label ?w . ?o rdfs:label ?t }}")) == certain
        reply = graph.chokepoints(type="component", kind=kind, owner=f"Owner {seed}", measure="count")
        assert {item.name for item in reply.items} == {t for _, t in certain} & set(of_kind(world, "component"))
        suppliers = graph.chokepoints(type="supplier", kind=kind, owner=f"Owner {seed}", measure="count")
        assert {item.name for item in suppliers.items} == {
            firm for firm in of_kind(world, "organization") if any(map(naive[firm].is_affected, of_kind(world, kind)))
        }
        for items in (reply.items, suppliers.items):
            shares = [(item.lost_share, item.at_risk_share) for item in items]
            assert shares == sorted(shares, reverse=True)
            for item in items:
                own = [naive[item.name].shares(whole) for whole in of_kind(world, kind)]
                expected = [sum(numbers) / len(own) for numbers in zip(*own, strict=True)]
                assert [item.lost_share, item.lost_share + item.at_risk_share] == pytest.approx(expected, abs=1e-5)
