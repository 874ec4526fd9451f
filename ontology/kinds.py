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
    "technology": CKG.Technology,
    "concept": CKG.Concept,
    "entity": CKG.Entity,
}
"""An individual in several of these classes has the first one's kind; `entity` is for anything else."""

FACILITY_KINDS = ("cluster", "site", "hpc_system")
ANY_KIND = "entity"
