"""The columns that any table of a user's may have, to say where a row comes from."""

import re

from computekg.ingest.readers.columns import occasional, text
from computekg.ingest.readers.sheets import Row
from computekg.ingest.statements import Remarks
from computekg.rdf.literals import literal
from computekg.rdf.terms import CKG, XSD
from computekg.rdf.triples import Literal

SOURCE_URL = occasional(text("source_url", "source link"))
NOTE = occasional(text("note"))
REMARKS = (SOURCE_URL, NOTE)

_WEB_ADDRESS = re.compile(r"https?://[^\s<>\"]+", re.IGNORECASE)


def remarks_of(row: Row) -> Remarks:
    """A source that is no web address, such as a file's path, is kept as text and never becomes a link."""
    sources = re.split(r"\s*[;|]\s+|\s+(?=https?://)", row[SOURCE_URL] or "")
    links = [source for source in sources if _WEB_ADDRESS.fullmatch(source)]
    note = "; ".join(filter(None, (row[NOTE], *(source for source in sources if source not in links))))
    cited = [(CKG.sourceLink, Literal(link, XSD.anyURI)) for link in links]
    return [*cited, (CKG.rowNote, literal(note))] if note else cited
