"""Which accelerators are GPUs."""

from collections.abc import Iterator

from computekg.ingest.build.provenance import Provenance
from computekg.rdf.terms import CKG, INFRA, RDF
from computekg.rdf.triples import Graph, Triple

# Epoch AI's type "GPU" also covers Trainium, Ascend, Maia and Dojo, so it is believed only of these designers.
_GPU_DESIGNERS = ("nvidia", "amd", "intel", "moore-threads", "metax", "iluvatar", "biren")


def gpus(graph: Graph, provenance: Provenance) -> Iterator[Triple]:
    """A family and its variants are all GPUs if one of them is, and none is stated to be an ASIC."""
    families: dict[str, list[str]] = {}
    for chip, entity in provenance.entities.items():
        if entity.kind == "accelerator":
            families.setdefault(graph.text(chip, CKG.variantOf) or chip, []).append(chip)

    def is_gpu(chip: str) -> bool:
        sort = (graph.text(chip, CKG.acceleratorType) or "").upper()
        designers = (provenance.id(str(designer)) or "" for designer in graph.objects(chip, CKG.designedBy))
        is_believed = sort == "GPU" and any(designer.startswith(_GPU_DESIGNERS) for designer in designers)
        return is_believed or "GPGPU" in sort or (chip, RDF.type, INFRA.GPUAccelerator) in graph

    for chips in families.values():
        if any(map(is_gpu, chips)) and not any((chip, RDF.type, INFRA.AIASICOrcaSystem) in graph for chip in chips):
            yield from ((chip, RDF.type, INFRA.GPUAccelerator) for chip in chips)
