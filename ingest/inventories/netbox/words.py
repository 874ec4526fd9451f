"""NetBox's statuses, and the names that its users give to roles and ports, in our terms."""

import re

STATUSES = {
    **dict.fromkeys(("", "active", "available", "reserved")),
    **dict.fromkeys(("planned", "staged", "staging", "inventory"), "planned"),
    **dict.fromkeys(("offline", "failed"), "offline"),
    **dict.fromkeys(("decommissioning", "decommissioned", "deprecated", "retired"), "decommissioned"),
}
"""Active says nothing, so that a scheduler's report that a node is down holds."""

_MANAGEMENT = r"oob|oobm|out of band|mgmt|management|bmc|ipmi|idrac|drac|ilo|cimc|xcc|imm|console"
_NODE = r"server|node|compute|gpu|host|hypervisor|worker|blade|storage|login|dgx|hgx|hpc|workstation"
# The first that fits holds: a "Console Server" is no node, and a "Switched PDU" no switch. A "Power9 Server" is a node.
_KINDS = {
    "component": r"patch|console|terminal server|kvm|cable manage\w*|blank\w*|shelf|enclosure|chassis|access point",
    "ups": r"ups|uninterrupt\w+",
    "generator": r"generator|genset",
    "cdu": r"cdu|coolant|cooling distribution",
    "pdu": rf"[re]?pdu|power(?! ({_NODE}))|bus ?(plug|way|bar)|ats|sts|transfer switch|rpp",
    "switch": r"switch(es)?|sw|leaf|leaves|(super)?spine|tor|top of rack|router|fabric|infiniband|aggregation",
    "node": _NODE,
}
_BARE_SWITCH_ROLES = ("access", "distribution", "core", "edge", "network", "border")
_TIERS = (r"leaf|tor|top of rack|access", r"(?<!super )spine|distribution|aggregation|agg", r"super ?spine|core")


def _says(pattern: str, text: str) -> bool:
    return re.search(rf"\b({pattern})s?\b", " ".join(re.findall("[a-z]+", text.lower()))) is not None


def kind_of_role(role: str) -> str:
    """A type of component, or plain `component` for a role such as a firewall's."""
    if role.lower() in _BARE_SWITCH_ROLES:
        return "switch"
    return next((kind for kind, words in _KINDS.items() if _says(words, role)), "component")


def kind_of_location(name: str) -> str:
    return "row" if _says("row|aisle", name) else "hall"


def tier_of(role: str, name: str) -> int | None:
    """How far up the network a switch is, from 0 for a leaf."""
    if _says("router", role):
        return len(_TIERS)
    return next((tier for text in (role, name) for tier, words in enumerate(_TIERS) if _says(words, text)), None)


def is_management(name: str) -> bool:
    return _says(_MANAGEMENT, name)


def is_patch_panel(role: str) -> bool:
    return _says("patch|odf|cassette", role)


def power_kind_of_port(name: str) -> str:
    """For an export of cables, which does not say what its ends are."""
    if _says("outlet|output|receptacle|socket", name):
        return "poweroutlet"
    return "powerport" if _says("psu?|power|pwr|inlet|input|pem", name) else ""
