"""The kinds of entity: the word in REST's `kind`, and the class that it stands for."""

from computekg.rdf.terms import CKG

KINDS = {
    "cluster": CKG.Cluster,
    "site": CKG.Site,
    "hpc_system": CKG.HPCSystem,
    "accelerator": CKG.Accelerator,
    "buildout": CKG.Buildout,
    "organization": CKG.Organization,
    "model": CKG.Model,
    "country": CKG.Country,
    "input": CKG.Input,
    "power_deal": CKG.PowerDeal,
    "programme": CKG.Programme,
    "export_control": CKG.ExportControl,
    "component": CKG.Component,
    "service": CKG.Service,
    "technology": CKG.Technology,
    "concept": CKG.Concept,
    "entity": CKG.Entity,
}
"""An individual in several of these classes has the first one's kind; `entity` is for anything else."""

PART_CLASSES = frozenset(
    {CKG.ChipAllocation, CKG.Observation, CKG.ChipObservation, CKG.Provision, CKG.RedundancyGroup, CKG.ExportVerdict}
)
"""Their members are no entities: each holds some facts of the one entity that links to it."""

FACILITY_KINDS = ("cluster", "site", "hpc_system")
BUILDOUT_KINDS = ("site", "cluster", "hpc_system")
"""A buildout's figures are those of the first of these kinds of which any facility counts in it."""
ANY_KIND = "entity"
ESTATE_KINDS = (*FACILITY_KINDS, "component", "service")

COMPONENT_TYPES = {
    "hall": CKG.Hall,
    "row": CKG.RackRow,
    "rack": CKG.Rack,
    "node": CKG.Node,
    "switch": CKG.NetworkSwitch,
    "pdu": CKG.PDU,
    "ups": CKG.UPS,
    "feed": CKG.Feed,
    "generator": CKG.Generator,
    "cdu": CKG.CDU,
}
"""The classes under the kind `component`, by their words in users' tables and in REST's `type`."""

STATUSES = ("planned", "operational", "decommissioned", "offline", "paused", "cancelled")
ABSENT_STATUSES = ("decommissioned", "cancelled")
"""As a part or a provider, such an entity is not there at all."""
UNBUILT_STATUSES = ("planned", "paused")
