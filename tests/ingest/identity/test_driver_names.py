"""Chips by the names that drivers and schedulers give them."""

from computekg.rdf.terms import CKG
from tests.ingest.building import Built, tables
from tests.ingest.inventories.estates import read

CHIPS = {
    "NVIDIA-H100-80GB-HBM3": "nvidia-h100-sxm5-80gb",
    "nvidia_h100_80gb_hbm3": "nvidia-h100-sxm5-80gb",
    "NVIDIA H100 80GB HBM3": "nvidia-h100-sxm5-80gb",
    "H100 80GB HBM3": "nvidia-h100-sxm5-80gb",
    "NVIDIA A100-SXM4-80GB": "nvidia-a100-sxm4-80-gb",
    "NVIDIA-A100-SXM4-40GB": "nvidia-a100-sxm4-40-gb",
    "nvidia_a100_80gb_pcie": "nvidia-a100",
    "Tesla-T4": "nvidia-tesla-t4",
    "NVIDIA H200": "nvidia-h200",
    "rtx8000": "nvidia-quadro-rtx-8000",
    "v100": "nvidia-v100",
    "NVIDIA-L40S": "nvidia-l40s",
    "v100_32gb_pcie": "nvidia-tesla-v100-pcie-32-gb",
    "nvidiah100pcie": "nvidia-h100-pcie",
    "teslat4": "nvidia-tesla-t4",
    "a6000": "nvidia-rtx-a6000",
    "rtx_6000_ada": "nvidia-rtx-6000-ada-generation",
    "2080ti": "nvidia-geforce-rtx-2080-ti-11gb",
    "gtx1080ti": "nvidia-geforce-gtx-1080-ti",
    "nvidia_geforce_rtx_3090": "nvidia-geforce-rtx-3090",
    "NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition": "nvidia-rtx-pro-6000-blackwell",
    "AMD_Instinct_MI300X_OAM": "amd-instinct-mi300x",
    "tpu-v5p-slice": "google-tpu-v5p",
    "nvidia_a30": "nvidia-a30",
    "tesla": "tesla",
}


def test_a_name_reaches_its_chip_or_family_and_no_other(tmp_path, data):
    rows = "".join(f"c{number},{name},8\n" for number, name in enumerate(CHIPS))
    own = tables(tmp_path, {"own.csv": "name,accelerator,gpu_count\n" + rows})
    built = Built([*own, *read(data / "epoch/ml_hardware.csv")])
    found = {name: built.values(f"cluster-c{number}", CKG.runsOn) for number, name in enumerate(CHIPS)}
    assert found == {name: [f"accelerator-{chip}"] for name, chip in CHIPS.items()}
