"""The literal fields of entities. Importers, REST, CSV, comparisons and pages all follow these declarations."""

from dataclasses import dataclass
from enum import Enum

from computekg.rdf.terms import CKG, INFRA


class FieldType(Enum):
    COUNT = "count"  # xsd:integer
    DECIMAL = "decimal"  # xsd:decimal
    MEASURE = "measure"  # xsd:double
    TEXT = "text"
    BOOLEAN = "boolean"
    DATE = "date"  # xsd:dateTime, with its precision beside it when partial


@dataclass(frozen=True)
class Field:
    name: str
    property: str
    type: FieldType
    label: str
    unit: str = ""
    """The unit of the value, both in the graph and in REST."""
    headers: tuple[str, ...] = ()
    """Other column headers that mean this field, without their units."""


NUMERIC = (FieldType.COUNT, FieldType.DECIMAL, FieldType.MEASURE)

FACILITY_FIELDS = (
    Field("status", CKG.status, FieldType.TEXT, "Status", headers=("operational status",)),
    Field("current", CKG.isCurrent, FieldType.BOOLEAN, "Current"),
    Field("certainty", CKG.certainty, FieldType.TEXT, "Certainty"),
    Field("sector", CKG.sector, FieldType.TEXT, "Sector"),
    Field(
        "gpu_count",
        INFRA.hasGPUCount,
        FieldType.COUNT,
        "Accelerators",
        headers=(
            *("GPUs", "number of GPUs", "no of GPUs", "num GPUs", "total GPUs", "GPU quantity", "GPU qty"),
            *("accelerator count", "number of accelerators", "chip count", "chips", "number of chips"),
        ),
    ),
    Field(
        "power_mw",
        INFRA.hasPowerCapacityMW,
        FieldType.DECIMAL,
        "Facility power",
        "MW",
        headers=("power", "power capacity", "total power", "total facility power", "power draw", "capacity", "MW"),
    ),
    Field("power_estimated", CKG.powerIsEstimated, FieldType.BOOLEAN, "Power is estimated"),
    Field(
        "it_power_mw",
        CKG.itPowerMW,
        FieldType.DECIMAL,
        "IT power",
        "MW",
        headers=("IT load", "IT capacity", "critical IT power"),
    ),
    Field("h100_equivalents", CKG.h100Equivalents, FieldType.MEASURE, "H100 equivalents", headers=("H100e",)),
    Field("capital_cost_usd", CKG.capitalCostUSD, FieldType.MEASURE, "Capital cost", "USD", headers=("capex",)),
    Field("cores", CKG.cores, FieldType.COUNT, "Cores", headers=("total cores",)),
    Field("rmax_tflops", CKG.rmaxTFLOPS, FieldType.MEASURE, "Rmax", "TFLOPS"),
    Field("rank", CKG.rank, FieldType.COUNT, "TOP500 rank"),
    Field(
        "interconnect",
        INFRA.interconnectType,
        FieldType.TEXT,
        "Interconnect",
        headers=("interconnect type", "network", "fabric"),
    ),
    Field(
        "liquid_cooled",
        INFRA.requiresLiquidCooling,
        FieldType.BOOLEAN,
        "Liquid cooled",
        headers=("liquid cooling", "is liquid cooled", "requires liquid cooling"),
    ),
    Field(
        "operational_since",
        CKG.operationalSince,
        FieldType.DATE,
        "Operational since",
        headers=(
            *("operational date", "first operational date", "in service since", "online since"),
            *("live since", "go live", "go live date", "commissioned", "start date", "since"),
        ),
    ),
)

ACCELERATOR_FIELDS = (
    Field(
        "memory_gb",
        CKG.memoryGB,
        FieldType.MEASURE,
        "Memory",
        "GB",
        headers=("memory size", "memory size per board", "memory capacity", "VRAM", "HBM"),
    ),
    Field(
        "memory_bandwidth_tb_s",
        CKG.memoryBandwidthTBs,
        FieldType.MEASURE,
        "Memory bandwidth",
        "TB/s",
        headers=("bandwidth",),
    ),
    Field("tdp_w", CKG.tdpW, FieldType.MEASURE, "TDP", "W", headers=("thermal design power", "power")),
    Field(
        "bf16_tflops",
        CKG.bf16TFLOPS,
        FieldType.MEASURE,
        "Dense BF16",
        "TFLOPS",
        headers=("BF16", "BF16 performance", "FP16/BF16", "Tensor-FP16/BF16 performance", "FP16 tensor performance"),
    ),
    Field("fp8_tflops", CKG.fp8TFLOPS, FieldType.MEASURE, "Dense FP8", "TFLOPS", headers=("FP8", "FP8 performance")),
    Field("fp4_tflops", CKG.fp4TFLOPS, FieldType.MEASURE, "Dense FP4", "TFLOPS", headers=("FP4", "FP4 performance")),
    Field("int8_tops", CKG.int8TOPS, FieldType.MEASURE, "Dense INT8", "TOPS", headers=("INT8", "INT8 performance")),
    Field(
        "total_processing_performance",
        CKG.totalProcessingPerformance,
        FieldType.MEASURE,
        "Total processing performance",
        "TOPS×bit",
        headers=("TPP",),
    ),
    Field(
        "release_date",
        CKG.releaseDate,
        FieldType.DATE,
        "Release date",
        headers=("released", "launch date", "release year"),
    ),
    Field("price_usd", CKG.priceUSD, FieldType.MEASURE, "Release price", "USD", headers=("price", "list price")),
)

MODEL_FIELDS = (
    Field("release_date", CKG.releaseDate, FieldType.DATE, "Release date"),
    Field("training_flop", CKG.trainingFLOP, FieldType.MEASURE, "Training compute", "FLOP"),
    Field("parameters", CKG.parameters, FieldType.MEASURE, "Parameters"),
    Field("training_hours", CKG.trainingHours, FieldType.MEASURE, "Training time", "h"),
    Field("hardware_count", CKG.trainingChipCount, FieldType.COUNT, "Training accelerators"),
    Field("utilization", CKG.utilization, FieldType.MEASURE, "Utilisation"),
    Field("certainty", CKG.certainty, FieldType.TEXT, "Certainty"),
)

BUILDOUT_FIELDS = (
    Field("pledged_usd", CKG.pledgedUSD, FieldType.MEASURE, "Pledged", "USD"),
    Field("pledged", CKG.pledged, FieldType.TEXT, "Pledge as announced"),
    Field("target_power_mw", CKG.targetPowerMW, FieldType.DECIMAL, "Target power", "MW"),
    Field("target_gpu_count", CKG.targetGPUCount, FieldType.COUNT, "Target accelerators"),
)

FIELDS_BY_PROPERTY = {
    field.property: field for field in (*FACILITY_FIELDS, *ACCELERATOR_FIELDS, *MODEL_FIELDS, *BUILDOUT_FIELDS)
}
