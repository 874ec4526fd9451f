"""NetBox's REST replies and CSV exports."""

import json

import pytest

from computekg.ingest.inventories.netbox.headers import table_of
from computekg.ingest.readers.options import ReadOptions
from computekg.ingest.reading import read_inputs
from computekg.rdf.terms import CKG, INFRA, RDF
from tests.ingest.building import tables, written
from tests.ingest.inventories.estates import CSV, REST, Estate, estate, read, refusal

UNNAMED = ["example-pd-24-3", "example-pd-24-4"]
POWER = {
    **{"gpu01": ["pdu-a-leeds", "pdu-b"], "leaf1": ["pdu-a-leeds", "pdu-b"], "gpu02": ["pdu-a-leeds"]},
    **dict.fromkeys(("gpu03-leeds-example-net", "gpu04", "leaf2", "spine1"), UNNAMED),
    **{"pdu-a-leeds": ["r01-a-leeds"], "pdu-b": ["r01-b"], UNNAMED[0]: ["r02-a"], UNNAMED[1]: ["r02-b"]},
    **{"r01-a-leeds": ["panel-a-leeds"], "r02-a": ["panel-a-leeds"], "r01-b": ["panel-b"], "r02-b": ["panel-b"]},
    **{"infer01": ["pdu-a-oslo"], "pdu-a-oslo": ["ups1"], "ups1": ["r01-a-oslo"], "r01-a-oslo": ["panel-a-oslo"]},
}
NETWORK = {
    **{"gpu01": ["leaf1"], "gpu02": ["leaf1"], "gpu03-leeds-example-net": ["leaf2"], "gpu04": ["leaf2"]},
    **{"leaf1": ["spine1"], "leaf2": ["spine1"]},
}
DEVICES = "Name,Status,Site,Location,Rack,Role,Manufacturer,Type\n"


def without(folder, *words):
    return [path for path in folder.iterdir() if not any(word in path.name for word in words)]


@pytest.mark.parametrize("folder", [REST, CSV], ids=["REST", "CSV"])
def test_the_whole_estate(folder):
    record = read(folder)
    built = Estate(record)
    assert (built.ids("site"), built.ids("cluster")) == (["site-leeds", "site-oslo"], [])
    assert built.typed(CKG.Rack) == ["r01-leeds", "r01-oslo", "r02"]
    assert built.typed(CKG.PDU) == [*UNNAMED, "pdu-a-leeds", "pdu-a-oslo", "pdu-b"]
    assert (built.typed(CKG.Hall), built.typed(CKG.RackRow), built.typed(CKG.UPS)) == (["hall-a"], ["row-1"], ["ups1"])
    assert built.of("r01-oslo", INFRA.hasPart) == ["infer01", "pdu-a-oslo", "ups1"]
    assert built.links(CKG.poweredBy) == POWER
    assert built.links(CKG.connectedTo) == NETWORK
    assert built.links(CKG.status) == {"gpu05": ["planned"]}
    assert built.of("gpu01", INFRA.hasPowerCapacityMW) == ["0.01"]
    assert (built.of("r01-b", CKG.powerLimitMW), built.of("pdu-b", CKG.powerLimitMW)) == (["0.017736"], ["0.022"])
    (warning,) = built.warnings()
    assert "20.4 kW without pdu-b" in warning
    stored = repr([table.statements for table in record])
    assert not [secret for secret in ("SERIAL", "Example Street", "192.0.2") if secret in stored]


@pytest.mark.parametrize("folder", [REST, CSV], ids=["REST", "CSV"])
def test_cables_alone_give_the_links_but_cannot_cross_a_patch_panel(folder):
    built = Estate(read(*without(folder, "ports", "interfaces")))
    assert built.links(CKG.poweredBy) == POWER
    assert built.links(CKG.connectedTo) == {name: up for name, up in NETWORK.items() if name != "leaf1"}
    assert sum("ends at a patch panel" in warning for warning in built.warnings()) == 2


def test_an_export_is_known_by_its_headers_alone(tmp_path):
    for path in CSV.iterdir():
        (table,) = tables(tmp_path, {"export.csv": path.read_text()})
        assert table.name == path.stem.replace("_", "-").replace(" ", "-")


def test_ports_alone_give_the_links():
    built = Estate(read(*without(REST, "cables")))
    assert (built.links(CKG.poweredBy), built.links(CKG.connectedTo)) == (POWER, NETWORK)


def test_without_cables_a_rack_is_powered_by_its_feeds():
    built = Estate(read(*without(CSV, "cables", "ports", "interfaces")))
    assert built.of("r02", CKG.poweredBy) == ["r02-a", "r02-b"]


def test_devices_bring_their_places_and_namesakes_stay_apart(tmp_path):
    rows = (
        "R1,Active,Leeds,Hall A,R1,Fibre Plant,Acme,F\n,Active,Leeds,Hall A,R1,PDU,Acme,P\n"
        ",Failed,Leeds,Hall A,R1,PDU,Acme,P\nn1,Burn-in,Leeds,Hall B,R1,Compute,Acme,S\n"
    )
    built = estate(tmp_path, {"devices.csv": DEVICES + rows})
    assert len(built.typed(CKG.Rack)) == len(built.typed(CKG.Hall)) == 2
    assert built.typed(CKG.PDU) == ["acme-p-row-3", "acme-p-row-4"]
    assert len(built.ids("component")) == 8
    assert built.links(CKG.status) == {"acme-p-row-4": ["offline"]}
    assert ["'Burn-in' is not known" in warning for warning in built.warnings()] == [True]


def test_a_rack_is_found_by_its_name_and_facility_id(tmp_path):
    racks = (
        "Name,Site,Location,Status,Facility ID,Tenant,Role,Height,Devices,Space\nR1,Leeds,,Deprecated,F7,,,42U,1,2%\n"
    )
    built = estate(tmp_path, {"a.csv": racks, "b.csv": DEVICES + "n1,Active,Leeds,,R1 (F7),Server,Acme,S\n"})
    assert built.links(INFRA.hasPart) == {"r1": ["n1"]}
    assert built.links(CKG.status) == {}
    assert "holds active devices" in built.warnings()[0]


def test_fields_by_their_own_names_and_switches_ranked_by_distance(tmp_path):
    roles = {"n1": "Server", "a": "Switch", "b": "Switch", "c": "Switch", "p": "Switched PDU", "k": "Console Server"}
    devices = "name,device_role,manufacturer,device_type,status,site,rack_name\n" + "".join(
        f"{name},{role},Acme,X,active,Leeds,R1\n" for name, role in roles.items()
    )
    pairs = [("n1", "a"), ("b", "n1"), ("a", "b"), ("c", "a"), ("b", "c"), ("p", "a"), ("gone", "a")]
    cables = "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,status\n" + "".join(
        f"{one},dcim.interface,to {other},{other},dcim.interface,to {one},connected\n" for one, other in pairs
    )
    built = estate(tmp_path, {"a.csv": devices, "b.csv": cables})
    assert built.links(CKG.connectedTo) == {"n1": ["a", "b"], "a": ["c"], "b": ["c"], "gone": ["a"]}
    assert (built.typed(CKG.Node), built.typed(CKG.PDU)) == (["n1"], ["p"])
    assert ["not among NetBox's devices" in warning for warning in built.warnings()] == [True]


def test_replies_of_version_2_and_a_lone_page(tmp_path):
    def ref(table, number, name, **more):
        return {"id": number, "url": f"http://nb/api/dcim/{table}/{number}/", "name": name, **more}

    common = {"site": ref("sites", 1, "Leeds"), "device_type": {"model": "X"}}
    down = {"value": 0, "label": "Offline"}
    n1 = ref("devices", 1, "n1", device_role=ref("device-roles", 1, "Server"), status=down, **common)
    strip = ref("devices", 2, "strip", device_role=ref("device-roles", 2, "Other"), **common)
    cable = ref("cables", 1, "", termination_a_type="dcim.poweroutlet", termination_b_type="dcim.powerport")
    cable |= {"termination_a": {"name": "1", "device": strip}, "termination_b": {"name": "1", "device": n1}}
    files = {"a.json": {"count": 9, "next": "…", "results": [n1, strip]}, "b.json": [cable]}
    reading = read_inputs([written(tmp_path, name, json.dumps(body)) for name, body in files.items()], ReadOptions())
    built = Estate(reading.tables)
    assert (built.of("n1", CKG.poweredBy), built.of("n1", CKG.status)) == (["strip"], ["offline"])
    assert str(CKG.PDU) in built.of("strip", RDF.type)
    assert "only 2 of NetBox's 9 devices" in reading.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "Name,Type,Group,Status,Tenant,Devices,VMs\nc,KVM,,Active,,1,2\n", "virtualisation clusters"),
        ("a.csv", "VID,Name,Site,Group,Prefixes,Tenant,Status,Role\n1,v,Leeds,,,,Active,\n", "NetBox's list of VLANs"),
        ("netbox_tenants.csv", "Name,Group,Description\nResearch,,\n", "NetBox's list of tenants"),
        ("netbox_racks.csv", "Nome,Site,Local,Status,Altura\nR1,Leeds,,Ativo,42U\n", "English"),
        ("a.csv", "ID,Label,Termination A,Termination B,Status,Type\n1,,PSU1,1,Connected,\n", "'Device A'"),
        ("a.csv", "Status,Site,Location,Rack,Role,Manufacturer,Type,IP Address\nActive,Leeds,,,,,,\n", "column 'Name'"),
        ("a.csv", "Name,Device,Allocated draw (W)\nPSU1,n1,lots\n", "row 2: 'lots'"),
        ("a.json", '[{"id": 1, "url": "http://nb/api/ipam/vlans/1/", "name": "v", "status": "active"}]', "vlans"),
        ("a.json", '[{"id": 1, "url": "http://nb/api/dcim/devices/1/", "name": "n1"}]', "without `brief`"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, name, text, cause):
    assert cause in refusal(tmp_path, name, text)


def test_in_a_folder_other_files_are_skipped_by_name(tmp_path):
    written(tmp_path, "netbox_tenants.csv", "Name,Group,Description\nResearch,,\n")
    reading = read_inputs([tmp_path, CSV / "netbox_racks.csv"], ReadOptions())
    assert [table.name for table in reading.tables] == ["netbox-racks"]
    assert "NetBox's list of tenants" in reading.notes[0]


@pytest.mark.parametrize(
    "header",
    [
        "name,site,status,gpu_count",
        "name,kind,site,role,manufacturer,type",
        "name,slug,status,country,owner",
        "id,name,site,status,location,owner,tenant,role,manufacturer,type,gpu_count,accelerator",
    ],
)
def test_a_users_own_table_stays_theirs(tmp_path, header):
    row = ",".join("Alpha" if column == "name" else "" for column in header.split(","))
    (table,) = tables(tmp_path, {"netbox_gpus.csv": f"{header}\n{row}\n"})
    assert table.name == "facilities"


def test_an_export_without_rows_never_empties_its_list(tmp_path):
    assert "NetBox's devices has a header and no rows" in refusal(tmp_path, "export.csv", DEVICES)
    reading = read_inputs([tmp_path, CSV / "netbox_racks.csv"], ReadOptions())
    assert [table.name for table in reading.tables] == ["netbox-racks"]
    assert "Skipped export.csv" in reading.notes[0]


@pytest.mark.parametrize("header", ["NAME,STATUS,AGE,GPUS", "NAME;PARTITION;AVAIL;POWER (MW)"])
def test_a_users_own_table_in_capitals_is_no_commands_output(tmp_path, header):
    row = "A,active,3,8".replace(",", header[4])
    assert [table.name for table in tables(tmp_path, {"mine.csv": f"{header}\n{row}\n"})] == ["facilities"]


def test_power_before_a_word_for_a_node_makes_no_pdu(tmp_path):
    roles = {"a": "Power9 Server", "b": "High Power Compute", "c": "Rack Power", "d": "Server Power"}
    rows = "".join(f"{name},Active,Leeds,,,{role},Acme,Z\n" for name, role in roles.items())
    built = estate(tmp_path, {"devices.csv": DEVICES + rows})
    assert (built.typed(CKG.Node), built.typed(CKG.PDU)) == (["a", "b"], ["c", "d"])


def test_a_few_columns_like_netboxs_are_the_users_own_unless_the_file_is_named_as_netbox_does():
    few = ["Name", "Facility", "Region", "Tenant"]
    assert (table_of(few, "labs.csv"), table_of(few, "netbox_sites.csv")) == (None, "sites")
    assert table_of([*few, "Status", "Description"], "labs.csv") == "sites"
