"""A header on two rows, where the upper names groups of columns: `Power` over `IT (MW)` and `Total (MW)`."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from computekg.ingest.readers.grid import Line, text_of
from computekg.ingest.readers.layouts import Layout

_UNIT = re.compile(r" ?[(\[][^()\[\]]*[)\]]$")


def joined_headers(upper: Line, lower: Line, layout: Layout) -> list[str] | None:
    """One header for each column, in words that the layout knows if there are any. None if `upper` is a title."""

    def is_known(header: str) -> bool:
        return any(column.match(header) for column in layout.columns)

    pairs = list(zip_longest(map(text_of, upper.cells), map(text_of, lower.cells), fillvalue=""))
    groups = [position for position, (above, _) in enumerate(pairs) if above]
    if not groups or (len(groups) == 1 and not any(below for _, below in pairs[: groups[0]])):
        return None
    headers, group = [], ""
    for above, below in pairs:
        group = above or group
        if not below:
            headers.append(above)
        elif not group or (not above and is_known(below) and sum(below == other for _, other in pairs) == 1):
            # Nothing shows how far a group reaches, so it takes in only the headers that cannot stand alone.
            headers.append(below)
        else:
            headers.append(next(filter(is_known, _wordings(group, below)), f"{group} {below}"))
    return headers


def _wordings(group: str, own: str) -> Iterator[str]:
    unit = next((found[0] for found in map(_UNIT.search, (own, group)) if found), "")
    group_name, own_name = _UNIT.sub("", group), _UNIT.sub("", own)
    yield f"{group_name} {own_name}{unit}"
    yield f"{own_name} {group_name}{unit}"
    if own_name.casefold() in ("name", "names"):
        yield group
    yield own_name + unit
    yield own
