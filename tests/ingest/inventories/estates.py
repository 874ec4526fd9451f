"""What NetBox 4.7.3 and Slurm 22.05.8 exported for an invented estate, and ways to read invented files.

Leeds has racks R01 and R02 in one row of one hall, each with two PDUs on feeds from panels A and B; R02's PDUs have no
names. gpu02's second cord is only planned. Both leaves hang from spine1, leaf1 through a patch panel, and gpu01's BMC
is on a management switch. NetBox has gpu03 by its full name, and Slurm has drained gpu04. Oslo repeats Leeds's names.
"""

from pathlib import Path

import pytest

from computekg.errors import InputError
from computekg.ingest.readers.options import ReadOptions
from computekg.ingest.reading import read_inputs
from computekg.rdf.terms import CKG, INFRA, RDF
from computekg.reasoner.check.findings import Severity
from tests.ingest.building import Built, tables

EXPORTS = Path(__file__).parent / "exports"
SLURM, REST, CSV = (EXPORTS / name for name in ("slurm", "netbox-rest", "netbox-csv"))


def read(*paths, **options):
    return read_inputs(paths, ReadOptions(**options)).tables


class Estate(Built):
    def of(self, name, predicate):
        return [value.removeprefix("component-") for value in self.values(f"component-{name}", predicate)]

    def typed(self, of_class):
        found = self.graph.subjects(RDF.type, of_class)
        return sorted(self.graph.text(iri, CKG.id).removeprefix("component-") for iri in found)

    def gpus(self, name):
        return [int(count) for count in self.of(name, INFRA.hasGPUCount)]

    def links(self, predicate):
        named = (name.removeprefix("component-") for name in self.ids("component"))
        return {name: values for name in named if (values := self.of(name, predicate))}

    def warnings(self):
        doubts = (found.message for found in self.findings if found.severity is not Severity.GAP)
        return [message for message in doubts if "no known accelerator" not in message]


def estate(folder, files, **options):
    return Estate(tables(folder, files, **options))


def refusal(folder, name, text):
    with pytest.raises(InputError) as error:
        tables(folder, {name: text})
    return str(error.value)
