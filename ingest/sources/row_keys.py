"""Keys for rows that a name does not tell apart, which survive a spreadsheet's rounding and sorting."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal

from computekg.ingest.readers.columns import Column
from computekg.ingest.readers.sheets import Row, Sheet
from computekg.rdf.literals import PartialDate

_NO_REAL_NAME = re.compile("anonymi[sz]ed|unnamed", re.IGNORECASE)


def row_keys(sheet: Sheet, name: Callable[[Row], str], traits: Sequence[Column[object]]) -> dict[Row, str]:
    """A hash of the name and `traits`, and an ordinal among equals, for each row that needs one."""
    names = Counter(map(name, sheet.rows))
    keyed = [row for row in sheet.rows if names[name(row)] > 1 or _NO_REAL_NAME.match(name(row))]
    # Rows that tie on every column say the same, so their order cannot matter.
    keyed.sort(key=lambda row: [_rounded(row[column] or None) for column in sheet.fit.layout.columns])
    keys = {}
    seen: Counter[str] = Counter()
    for row in keyed:
        described = "|".join(map(_rounded, (name(row), *(row[trait] for trait in traits))))
        digest = hashlib.sha256(described.encode(errors="replace")).hexdigest()[:8]
        seen[digest] += 1
        keys[row] = digest if seen[digest] == 1 else f"{digest}-{seen[digest]}"
    return keys


def _rounded(value: object) -> str:
    if isinstance(value, PartialDate):
        return value.day.isoformat()
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return f"{float(value):.2e}"
    return "" if value is None else str(value).casefold()
