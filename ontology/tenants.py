"""The terms for who owns and who uses a facility: when, and how surely."""

from typing import NamedTuple

from computekg.rdf.terms import CKG

CONFIDENCES = ("confident", "likely", "speculative")


class Role(NamedTuple):
    link: str
    dated: str
    """The same link from a chip observation."""
    doubts: tuple[str, str]
    """What the build writes beside a link that is only likely, or only speculative."""


ROLES = {
    "owner": Role(CKG.ownedBy, CKG.observedOwner, (CKG.likelyOwner, CKG.speculativeOwner)),
    "user": Role(CKG.usedBy, CKG.observedUser, (CKG.likelyUser, CKG.speculativeUser)),
}
