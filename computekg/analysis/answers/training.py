"""How long a training run takes on given hardware, and the energy that it uses."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from computekg.analysis.answers.accelerators import THROUGHPUTS, Accelerator, accelerator_rows
from computekg.analysis.answers.estimates import MOST_MACHINES, Estimate, choice_of, facility_named
from computekg.analysis.index.read_index import Index
from computekg.analysis.parameters import Name, Parameters, one_of
from computekg.analysis.replies import Chips, Named
from computekg.analysis.wording import field_words
from computekg.errors import ParameterError

_FIELDS = {field.name.rpartition("_")[0]: field for field in THROUGHPUTS}
Precision = Annotated[str, one_of(_FIELDS)]


class TrainingParameters(Parameters):
    flop: float = Field(gt=0, le=1e60, description="The operations that the run needs", examples=[3.8e25])
    facility: Name | None = Field(None, description="A facility, for its accelerators and its power")
    accelerator: Name | None = Field(None, description="In place of facility: an accelerator", examples=["B200"])
    count: int | None = Field(None, ge=1, le=MOST_MACHINES, description="How many of it", examples=[16384])
    utilization: float = Field(0.4, ge=1e-6, le=1, description="The part of peak throughput that is achieved")
    precision: Precision = Field("bf16", description="The number format")


class Training(Estimate):
    days: float = Field(examples=[67.1])
    energy_mwh: float | None
    power_mw: float | None
    power_basis: Literal["facility", "it", "tdp"] | None = Field(description="What the power and the energy include")
    accelerator_hours: float
    peak_flop_per_second: float
    flop: float
    utilization: float
    precision: str
    facility: Named | None
    chips: list[Chips]


class _Installed(NamedTuple):
    accelerator: Accelerator
    number: int


def estimate_training(index: Index, params: TrainingParameters) -> Training:
    if (params.facility is None) == (params.accelerator is None):
        raise ParameterError("facility", "give either facility, or accelerator and count")
    if (params.accelerator is None) != (params.count is None):
        raise ParameterError("count", "give count together with accelerator, and not with facility")
    facility, record = facility_named(index, params.facility) if params.facility else (None, {})
    if params.accelerator and params.count:
        installed = [_Installed(accelerator_rows(index)[index.node(params.accelerator, "accelerator")], params.count)]
    else:
        installed = list(_installed(index, record))
    peak = sum(_throughput(index, chip, params.precision) * 1e12 * number for chip, number in installed)
    hours = params.flop / (peak * params.utilization) / 3600
    power, basis, of_power = _power(record, installed)
    return Training(
        **index.stamp("accelerator", *([facility.kind] if facility else [])),
        days=hours / 24,
        energy_mwh=None if power is None else power * hours,
        power_mw=power,
        power_basis=basis,
        accelerator_hours=hours * sum(number for _, number in installed),
        peak_flop_per_second=peak,
        flop=params.flop,
        utilization=params.utilization,
        precision=params.precision,
        facility=facility,
        chips=[Chips(accelerator=chip.name, accelerator_id=chip.id, count=number) for chip, number in installed],
        assumptions=[*choice_of(index, params.facility, facility), *_assumptions(params, record, installed), of_power],
    )


def _installed(index: Index, record: Mapping[str, Any]) -> Iterator[_Installed]:
    instead = "Give accelerator and count instead."
    counted = [chips for chips in record["chips"] if chips.count]
    if not record["chips"]:
        raise ParameterError("facility", f"the accelerator of {record['name']} is unknown. {instead}")
    if not counted:
        raise ParameterError("facility", f"the count of each accelerator at {record['name']} is unknown. {instead}")
    for chips in counted:
        yield _Installed(accelerator_rows(index)[index.node(chips.accelerator_id, "accelerator")], chips.count)


def _throughput(index: Index, chip: Accelerator, precision: str) -> float:
    if peak := getattr(chip, _FIELDS[precision].name):
        return float(peak)
    cause = f"{chip.name} has no known {field_words(_FIELDS[precision].name)} throughput."
    if others := [other for other, field in _FIELDS.items() if getattr(chip, field.name)]:
        cause += f" It has a figure for {', '.join(others).upper()}."
    rows = accelerator_rows(index).values()
    if kin := [row.name for row in rows if row.family_id == chip.id and getattr(row, _FIELDS[precision].name)]:
        cause += f" Its variants differ, so give one of them as accelerator: {'; '.join(kin)}."
    raise ParameterError("precision", cause)


def _power(
    record: Mapping[str, Any], installed: Sequence[_Installed]
) -> tuple[float | None, Literal["facility", "it", "tdp"] | None, str]:
    if power := record.get("power_mw"):
        estimated = ", which is the source's estimate" if record["power_estimated"] else ""
        return power, "facility", f"The whole facility draws its full {power:,g} MW throughout{estimated}."
    if power := record.get("it_power_mw"):
        return power, "it", f"The IT equipment draws its full {power:,g} MW throughout; cooling is not included."
    if lacking := [chip.name for chip, _ in installed if chip.tdp_w is None]:
        return None, None, f"The energy is unknown, as there is no TDP for {', '.join(lacking)}."
    power = sum(chip.tdp_w * number for chip, number in installed) / 1e6
    return power, "tdp", "The energy is of the accelerators alone, at their TDP; hosts, network and cooling add to it."


def _assumptions(
    params: TrainingParameters, record: Mapping[str, Any], installed: Sequence[_Installed]
) -> Iterator[str]:
    field = _FIELDS[params.precision]
    for chip, number in installed:
        peak = getattr(chip, field.name)
        yield f"{number:,} × {chip.name}, each with a dense {params.precision.upper()} peak of {peak:,g} {field.unit}."
        if chip.caveat:
            yield f"{chip.name}: {chip.caveat}"
    yield f"They all work on this one run at {params.utilization * 100:g}% of their peak, and never fail."
    used = sum(number for _, number in installed)
    if (record.get("gpu_count") or 0) > used:
        yield f"Its other {record['gpu_count'] - used:,} accelerators are of an unknown model, and are left out."
    if uncounted := [chips.accelerator for chips in record.get("chips", ()) if chips.count is None]:
        yield f"It also has {', '.join(uncounted)} in unknown number, which are left out."
    if record.get("status") not in (None, "operational"):
        yield f"{record['name']} is {record['status']}, not in service."
