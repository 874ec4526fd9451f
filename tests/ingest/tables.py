"""Invented tables, and a plain view of what the readers make of them."""

import csv
import io
import zipfile
from datetime import date

import openpyxl
import pytest

from computekg.errors import InputError
from computekg.ingest.reading import ReadOptions, read_inputs
from computekg.ingest.sources.registry import completed, dated
from computekg.ingest.statements import mention_of
from computekg.rdf.literals import number_of
from computekg.rdf.terms import CKG, XSD, local_name
from computekg.rdf.triples import Graph, Literal


class Facts:
    """`facts["Alpha"]["hasGPUCount"]` is a value, or a set of several; a link shows as the name that it leads to."""

    def __init__(self, tables, notes=()):
        self.tables = tables
        self.notes = "\n".join(notes)
        self.graph = Graph(statement for table in completed(tables) for statement in table.statements)
        self.nodes = {}
        for subject, predicate, value in self.graph:
            if predicate != CKG.row and not subject.startswith("_:"):
                self.nodes.setdefault(_name(subject), {}).setdefault(local_name(predicate), set()).add(_plain(value))

    def __getitem__(self, name):
        return {key: next(iter(found)) if len(found) == 1 else found for key, found in self.nodes[name].items()}

    def of_type(self, name):
        return {node: self[node] for node, facts in self.nodes.items() if name in facts.get("type", ())}


def _name(iri):
    mention = mention_of(iri)
    if mention is None:
        return local_name(iri)
    return mention.name + (f"/{mention.key}" if mention.key else "") + (f"#{mention.part}" if mention.part else "")


def _plain(term):
    if not isinstance(term, Literal):
        return _name(term)
    if term.datatype == XSD.boolean:
        return term.text == "true"
    number = number_of(term)
    return term.text.removesuffix("T00:00:00Z") if number is None else float(number)


def read(*paths, **options):
    reading = read_inputs(paths, ReadOptions(**options))
    return Facts(dated(reading.tables, date.today()), reading.notes)


def refusal(*paths, **options):
    with pytest.raises(InputError) as error:
        read(*paths, **options)
    return str(error.value)


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def csv_of(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def without(text, column):
    rows = rows_of(text)
    index = rows[0].index(column)
    return csv_of(row[:index] + row[index + 1 :] for row in rows)


def xlsx_of(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    workbook.save(out)
    return out.getvalue()


def zip_of(members, stamp=(1980, 1, 1), method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name, (*stamp, 0, 0, 0)), content, method)
    return out.getvalue()


def saver(folder):
    def save(content, name="estate.csv"):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


CLUSTERS = """\
Name,Status,Certainty,H100 equivalents,Chip type (primary),Chip quantity (primary),Chip type (secondary),\
Chip quantity (secondary),Total number of AI chips,Country,Owner,Users,First Operational Date,Power Capacity (MW),\
Reported Power Capacity (MW),Hardware Cost,Builds Upon,Superseded by,Include in Standard Analysis,Source 1
Heron Phase 1,Existing,Confirmed,1000.0,Zephyr Z1,1000.0,,,1000.0,Korea (Republic of),"Heron Labs,Tern",\
"Cloud,Tern,Researchers in Oslo",2023-07-22,1.5,1.5,40000000.0,,Heron Phase 2,True,https://example.org/a_(b)
Heron Phase 2,Existing,Likely,3500.5,Zephyr Z1,1000.0,Zephyr Z2,2000.0000000000005,3000.0000000000005,Norway,\
Heron Labs,,2024-03-04,4.2000000000001,,,Heron Phase 1,,True,
Heron Phase 3,Planned,Likely,,,,,,,Norway,,,,,,,Heron Phase 2,,,
Heron Phase 4,Planned,Unlikely,,,,,,,Atlantis,,,,,,,Heron Phase 3,,,
Anonymized Chinese System,Existing,Likely,30.0,,500.0,,,500.0,China,,,2019-11-15,0.3,,,,,True,
Anonymized Chinese System,Existing,Likely,30.0,,500.0,,,500.0,China,,,2019-11-15,0.3,,,,,True,
Anonymized Chinese System,Existing,Confirmed,30.0,,500.0,,,500.0,China,,,2019-11-15,0.3,,,,,,
"""
HARDWARE = """\
Hardware name,Manufacturer,Foundry,Release date,Memory (bytes),Memory bandwidth (byte/s),TDP (W),\
FP8 performance (FLOP/s),Total processing performance (bit-OP/s),Last modified
Zephyr Z1,Zephyr,"Fab North,Fab South",2022-09-20,80000000000.0,3350000000000.0,700.0,1.98e+15,1.6e+16,\
2025-03-18 12:56:18+00:00
Zephyr Z2,Zephyr,,2024-11,,,1000.0,,,2025-05-02 08:00:00+00:00
"""
MODELS = """\
Model,Organization,Publication date,Training compute (FLOP),Training hardware,Hardware quantity,Confidence
Wren 2,"Heron Labs,University of California, Berkeley",2024-07-23,3.8e+25,"Zephyr Z1,Zephyr Z2",16384.0,Confident
"""
SITES = """\
Name,Current H100 equivalents,Current power (MW),Current total capital cost (2025 USD billions),Owner,Users,\
Project,Current chip types,Energy companies,Country
Fjord One,2000,80,3.0,Heron Labs #confident,"Tern #likely, Wren Inc #speculative",Aurora Plan #confident,Z1,\
"North Grid,Hydro",Norway
Fjord Two,0,0,0,Heron Labs,,,,,Norway
"""
TIMELINE = """\
Data center,Date,Construction status,Buildings operational,IT power (MW),Power (MW),H100 equivalents,\
Total capital cost (2025 USD billions)
Fjord One,2024-01-15,Clearing,0.0,0.0,0.0,0.0,0.0
Fjord One,2024-06-20,First hall,1.0,40.0,50.0,1000.0,1.5
Fjord One,2025-01-25,Second hall,2.0,80.0,100.0,2000.0,3.0
Fjord One,2025-02-14,Roof seen,,,,,
Fjord Two,2025-03-20,First hall,1.0,400.0,500.0,9000.0,15.0
Lost Site,2024-05-13,First hall,1.0,8.0,10.0,100.0,0.3
"""
CHIPS = """\
Data center,Date,Chip type,Number of Units,Chip type source,Number of Units source
Fjord One,2024-06-20,Z1,1000.0,Estimate,Estimate
Fjord One,2025-01-25,Z1,1499.6,Estimate,Estimate
Fjord One,2025-01-25,Z2,250.0,Estimate,Company disclosure
Fjord One,2031-01-25,Z2,9000.0,Estimate,Estimate
"""
TOP500 = """\
Rank,First Appearance,Name,Computer,Site,Manufacturer,Country,Year,Total Cores,Accelerator/Co-Processor Cores,\
Rmax [TFlop/s],Power (kW),Accelerator/Co-Processor,Interconnect,System ID
1,61,Peak,"Ridge X, 64C",Fell Institute,Ridge / Scree,Norway,2023,9000,8000,1500.5,2968.462,Zephyr Z1/Z2,Mesh,900001
2,63,Peak,"Ridge Y, 64C",Fell Institute,Self-made,Norway,2024,7000,,900.25,,None,Mesh,900002
3,60,,"Scree 9, 32C",Software Company MX,Scree,Czechia,2022,500,,20.5,0,None,Ethernet,900003
"""
ETO = {
    "inputs.csv": "input_id,input_name,type,stage_name,stage_id\nN1,Beam tools,tool_resource,,\n"
    "N2,Etching,process,Making,S1\nN3,Dry beam tools,tool_resource,,\n",
    "stages.csv": "stage_id,stage_name,description\nS1,Making,Where it is made\n",
    "providers.csv": "provider_name,alias,provider_id,provider_type,country\nNOR,Norway,P1,country,\n"
    "ARM,,P2,organization,NOR\nARM,Arm Beam Works,P2,organization,NOR\nTiny,,P3,organization,JPN\n"
    "Various companies,,P4,organization,Various countries\nVarious countries,,P5,country,\n",
    "provision.csv": "provider_name,provider_id,provided_name,provided_id,share_provided,year\n"
    "Arm Beams,P2,Beam tools,N1,100.0,2025\nNOR,P1,Beam tools,N1,100.0,2025\nTiny,P3,Beam tools,N1,,2025\n"
    "ARM,P2,Dry beam tools,N3,99.3,2025\nVarious companies,P4,Dry beam tools,N3,0.7,2025\n"
    "Various,P5,Dry beam tools,N3,0.7,2025\nVarious companies,P4,Etching,N2,100.0,2025\n",
    "sequence.csv": "input_name,input_id,goes_into_name,goes_into_id,is_type_of_name,is_type_of_id\n"
    "Beam tools,N1,Etching,N2,,\nDry beam tools,N3,,,Beam tools,N1\n",
}
