"""Back-of-the-envelope figures for parallel jobs. Each states its assumptions."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from computekg.analysis.answers.rows import record_of
from computekg.analysis.index.read_index import Index
from computekg.analysis.parameters import Name, Parameters
from computekg.analysis.replies import Named, Reply
from computekg.errors import ParameterError
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.wording import kind_name

MOST_MACHINES = 10**12
# Llama 3's pre-training had 419 unexpected interruptions in 54 days on 16,384 H100s.
LLAMA_3_MTBF_HOURS = round(16_384 * 54 * 24 / 419)


class Estimate(Reply):
    assumptions: list[str]


class ScalingParameters(Parameters):
    days: float = Field(ge=1e-9, le=1e12, description="How long the job takes on one machine", examples=[100])
    serial_days: float = Field(ge=0, description="The part of that which cannot run in parallel", examples=[5])
    machines: int = Field(ge=1, le=MOST_MACHINES, description="How many machines share the job", examples=[10])


class Scaling(Estimate):
    days: float = Field(examples=[14.5])
    speedup: float
    efficiency: float = Field(description="The speedup for each machine, from 0 to 1")
    max_speedup: float | None = Field(description="With any number of machines; null if nothing is serial")
    machines: int


def estimate_scaling(index: Index, params: ScalingParameters) -> Scaling:
    if params.serial_days > params.days:
        raise ParameterError("serial_days", f"{params.serial_days:g} is more than the job's {params.days:g} days")
    days = params.serial_days + (params.days - params.serial_days) / params.machines
    limit = params.days / params.serial_days if params.serial_days else math.inf
    return Scaling(
        **index.stamp(),
        days=days,
        speedup=params.days / days,
        efficiency=params.days / days / params.machines,
        max_speedup=limit if math.isfinite(limit) else None,
        machines=params.machines,
        assumptions=[
            "Amdahl's law: the serial part takes as long on any number of machines, and the rest divides evenly.",
            "Communication between machines costs nothing, so this is the best case.",
        ],
    )


class FailureParameters(Parameters):
    machines: int | None = Field(None, ge=1, le=MOST_MACHINES, description="How many can fail", examples=[1000])
    facility: Name | None = Field(None, description="In place of machines: a facility, for its count of accelerators")
    mtbf_hours: float = Field(
        LLAMA_3_MTBF_HOURS, ge=1e-6, le=1e12, description="One machine's mean time between failures", examples=[8760]
    )
    checkpoint_minutes: float = Field(5, ge=0, le=1e9, description="The time to write one checkpoint", examples=[5])


class Failures(Estimate):
    hours_between_failures: float = Field(examples=[8.76])
    failures_per_day: float
    checkpoint_interval_hours: float = Field(description="The best time between checkpoints, by Daly's formula")
    young_interval_hours: float = Field(description="The same by Young's first-order formula")
    goodput: float = Field(description="The part of the time that does lasting work, from 0 to 1")
    machines: int
    mtbf_hours: float
    checkpoint_minutes: float
    facility: Named | None


def estimate_failures(index: Index, params: FailureParameters) -> Failures:
    if (params.machines is None) == (params.facility is None):
        raise ParameterError("machines", "give either machines or facility")
    facility, record = facility_named(index, params.facility) if params.facility else (None, {})
    machines = params.machines or record["gpu_count"]
    if not machines:
        raise ParameterError("facility", f"{record['name']} has no known count of accelerators. Give machines instead.")
    between, writing = params.mtbf_hours / machines, params.checkpoint_minutes / 60
    interval = _daly_interval(writing, between)
    by_default = " (Llama 3: 419 interruptions in 54 days on 16,384 H100s)" * (params.mtbf_hours == LLAMA_3_MTBF_HOURS)
    return Failures(
        **index.stamp(*([facility.kind] if facility else [])),
        hours_between_failures=between,
        failures_per_day=24 / between,
        checkpoint_interval_hours=interval,
        young_interval_hours=math.sqrt(2 * writing * between),
        goodput=_goodput(interval, writing, between),
        machines=machines,
        mtbf_hours=params.mtbf_hours,
        checkpoint_minutes=params.checkpoint_minutes,
        facility=facility,
        assumptions=[
            *choice_of(index, params.facility, facility),
            f"Each of {machines:,} {'accelerators' if facility else 'machines'} fails independently, "
            f"once in {params.mtbf_hours:,g} hours on average{by_default}.",
            "Any failure stops the whole job, which restarts at once from its last checkpoint.",
            f"Work pauses for {params.checkpoint_minutes:g} minutes while a checkpoint is written.",
            "The interval and the goodput follow Daly (2006), which refines Young (1974).",
        ],
    )


def _daly_interval(writing: float, between: float) -> float:
    if writing >= 2 * between:
        return between
    root = math.sqrt(writing / (2 * between))
    return math.sqrt(2 * writing * between) * (1 + root / 3 + root**2 / 9) - writing


def _goodput(interval: float, writing: float, between: float) -> float:
    """An interval's work over the expected time to get through it and its checkpoint without a failure."""
    exposure = (interval + writing) / between
    return min(1, interval / between * math.exp(-exposure) / -math.expm1(-exposure)) if exposure else 1


def choice_of(index: Index, name: str | None, facility: Named | None) -> list[str]:
    """Which facility a name was taken for, in words."""
    if name is None or facility is None:
        return []
    ids = index.directory.ids
    others = [ids[node] for node in index.directory.matches(name, FACILITY_KINDS) if ids[node] != facility.id]
    rivals = f" The name also fits {', '.join(others)}." if others else ""
    return [f"The facility is the {kind_name(facility.kind)} {facility.name} ({facility.id}).{rivals}"]


def facility_named(index: Index, name: str) -> tuple[Named, Mapping[str, Any]]:
    """Where a machine and its site have one name, a job runs on the machine."""
    kinds = ("cluster",) if index.directory.matches(name, ("cluster",)) else FACILITY_KINDS
    node = index.node(name, *kinds)
    return index.directory.named(node), record_of(index, node)
