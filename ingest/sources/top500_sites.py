"""TOP500 writes some sites under their parent, as in "EuroHPC/CSC"."""

from dataclasses import replace

from computekg.ingest.statements import TableWriter, mention_of
from computekg.rdf.terms import CKG
from computekg.store.record import Record, Table

_PARENTS = {"EuroHPC/": "EuroHPC JU", "DOE/": "US Department of Energy"}


def with_parents(tables: dict[str, Table], _: Record) -> dict[str, Table]:
    completed = {}
    for name, table in tables.items():
        writer = TableWriter(table.statements)
        for site in sorted({str(value) for _, predicate, value in table.statements if predicate == CKG.ownedBy}):
            for prefix, parent in _PARENTS.items():
                if (mention := mention_of(site)) and mention.name.startswith(prefix):
                    writer.node(site).link(CKG.parentOrganization, "organization", parent)
        completed[name] = replace(table, statements=writer.statements)
    return completed
