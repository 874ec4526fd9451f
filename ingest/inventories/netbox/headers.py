"""Which of NetBox's lists a row of headers belongs to.

An export has the columns that its user had on screen, or all of them, and then any custom fields. Versions before
2.11, and files made for NetBox's import, have the fields' own names instead.
"""

from collections.abc import Sequence
from typing import NamedTuple

from computekg.ingest.inventories.netbox.tables import TABLES, table_named
from computekg.ingest.readers.headers import key_of


class _Signature(NamedTuple):
    table: str
    marks: str
    """Any one of these sets of columns, which `|` separates, marks the table."""
    usual: str = ""

    @property
    def columns(self) -> set[str]:
        return {*_ANY.split(), *self.usual.split(), *self.marks.replace("|", " ").split()}

    def fits(self, keys: set[str]) -> bool:
        """By a mark; or, if a marking column was deleted, by having many columns and only this table's."""
        if any(keys >= set(mark.split()) for mark in self.marks.split("|")):
            return True
        return len(keys) >= _MANY and keys <= self.columns and len(keys.difference(_ANY.split())) >= 3


_ANY = (
    "id name slug status description comments tags created lastupdated tenant tenantgroup contacts owner ownergroup "
    "label type role site location"
)
_PORT = (
    "device module modulebay markconnected cable cablecolor linkpeer linkpeers cablepeer connection reachable "
    "inventoryitems devicelocation devicesite devicestatus"
)
_SIGNATURES = (
    _Signature(
        "cables",
        "terminationa terminationb|sideaname sidebname",
        "devicea deviceb sidea sideb racka rackb locationa locationb sitea siteb color colorname length lengthunit "
        "sideadevice sidebdevice sideatype sidebtype sideasite sidebsite sideapowerpanel sidebpowerpanel profile",
    ),
    _Signature(
        "power-feeds",
        "name powerpanel",
        f"{_PORT} rack rackgroup supply voltage amperage phase maxutilization availablepowerva",
    ),
    _Signature("power-panels", "name site powerfeeds|name site feeds"),
    _Signature("power-outlets", "name device feedleg", f"{_PORT} powerport color"),
    _Signature(
        "power-ports",
        "device allocateddraww|device maximumdraww|device allocateddraw|device maximumdraw|device powerport connection"
        "|device powerport pdu",
        f"{_PORT} outlet",
    ),
    _Signature(
        "interfaces",
        "name device enabled|name device managementonly|name device mgmtonly|device interface connection"
        "|devicea interfacea deviceb interfaceb",
        f"{_PORT} mtu mode speed duplex lag parent macaddress ipaddresses untaggedvlan taggedvlans vrf wwn",
    ),
    _Signature("inventory items", "name device partid", "manufacturer serialnumber assettag"),
    _Signature("modules", "device modulebay moduletype", "manufacturer serialnumber assettag"),
    _Signature("ports or bays", "name device label", f"{_PORT} color positions rearport mappings speed position"),
    _Signature("virtual machines", "name cluster vcpus", "memory memorymb disk diskgb ipaddress platform device"),
    _Signature("virtualisation clusters", "name devices vms group", "scope scopetype"),
    _Signature("roles or platforms", "name devices vms|name slug color", "vmrole manufacturer"),
    _Signature("cooling feeds", "name coolingsource", "rack coolingcapacitykw maxflow"),
    _Signature("cooling sources", "name site fluidtype", "coolingcapacitykw coolingfeeds"),
    _Signature(
        "devices",
        "name site role manufacturer type|name site devicetype role|name site devicetype devicerole"
        "|name site devicerole type|name site rack role type ipaddress",
        "rack rackname rackgroup ipaddress ipv4address ipv6address primaryip platform serial serialnumber assettag "
        "position positionu face rackface region sitegroup cluster virtualchassis vcposition vcpriority airflow parent "
        "parentdevice devicebay uheight",
    ),
    _Signature(
        "racks",
        "name site facilityid|name site uheight|name site height devices|name site height space",
        "group groupname width height heightu devices space power serial serialnumber assettag formfactor descunits "
        "outerwidth outerdepth outerunit weight maxweight startingunit mountingdepth",
    ),
    _Signature(
        "locations", "name site racks devices|name site slug", "parent facility vlangroups racks devices rackgroup"
    ),
    _Signature(
        "sites",
        "name status facility region tenant description|name slug status|name slug facility|name slug timezone",
        "facility region group asn asns asncount timezone physicaladdress shippingaddress latitude longitude devices "
        "contactname contactphone contactemail",
    ),
    _Signature("device types", "manufacturer model slug|manufacturer devicetype partnumber", "uheight fulldepth"),
    _Signature("manufacturers", "name devicetypes slug", "racktypes moduletypes inventoryitems platforms"),
    _Signature("VLANs", "vid name", "group prefixes"),
    _Signature("VRFs", "name rd", "unique importtargets exporttargets"),
    _Signature("IP addresses", "ipaddress vrf|address vrf", "assigned dnsname interface parent natinside natoutside"),
    _Signature("prefixes", "prefix vrf", "children utilization scope vlan"),
    _Signature("circuits", "circuitid provider|cid provider", "sidea sidez commitrate"),
    _Signature("providers", "name circuits", "accountcount accounts asns asncount"),
    _Signature("virtual chassis", "name master members", "domain"),
    _Signature("regions or site groups", "name sites description", "parent"),
    _Signature("contacts", "name assignments email", "group groups title phone address link"),
)
_OTHER_FILES = (
    *("tenants", "tenant-groups", "contacts", "regions", "site-groups", "manufacturers", "platforms", "device-types"),
    *("device-roles", "rack-roles", "rack-types", "module-types", "modules", "inventory-items", "clusters", "vlans"),
    *("cluster-types", "virtual-machines", "ip-addresses", "prefixes", "vrfs", "circuits", "providers", "tags"),
)
# What a user's own table is for. NetBox has such a column only as a custom field, beside its own dates.
_OURS = (
    *("gpu", "accelerator", "kind", "country", "powermw", "powerkw", "itpower"),
    *("partof", "hostedat", "poweredby", "dependson"),
)
_MANY = 8


def table_of(headers: Sequence[str], file: str) -> str | None:
    """One of `TABLES`, or the words for a list that is not read; None if the headers are not NetBox's."""
    keys = {key_of(header) for header in headers} - {""}
    named = table_named(file) if "netbox" in file.lower() else ""
    is_ours = any(key.startswith(_OURS) for key in keys)
    if is_ours and not keys >= {"created", "lastupdated"} and named not in TABLES:
        return None
    known = {signature.table: len(keys & signature.columns) for signature in _SIGNATURES if signature.fits(keys)}
    # A rack has a role, a manufacturer and a type too, so the best fit decides and not the first.
    if known and max(known.values()) >= (_MANY if is_ours else min(_MANY, 0.7 * len(keys))):
        return max(known, key=known.__getitem__)
    if is_ours or len(keys) < 2 or not keys & {"name", "id", "status", "site"}:
        return None
    # With few columns on screen, only the name that NetBox gave the file tells what it holds.
    return named if named in TABLES else named.replace("-", " ") if named in _OTHER_FILES else None
