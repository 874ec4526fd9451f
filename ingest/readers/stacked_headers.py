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
    if pairs[groups[0]][0].endswith(":"):
        return None
    headers, group, first = [], "", ""
    for above, below in pairs:
        group, first = (above, below) if above else (group, first)
        stands_apart = not above and sum(below == other for _, other in pairs) == 1
        if not below:
            headers.append(above)
        elif is_known(below) and (stands_apart or not group):
            # Nothing shows how far a group reaches, so it takes in only the headers that cannot stand alone.
            headers.append(below)
        else:
            names = [group] if group else []
            unit = _unit_of(below)
            # `Total (MW)` is no part of `Hardware`. It belongs with `IT (MW)`, wherever the columns were moved.
            if stands_apart and unit and (not group or (is_known(first) and _unit_of(first) != unit)):
                names += [name for name, other in pairs if name and _unit_of(other) == unit]
            wordings = (wording for name in names for wording in _wordings(name, below))
            headers.append(next(filter(is_known, wordings), f"{group} {below}".strip()))
    return headers


def _unit_of(header: str) -> str:
    return found[0] if (found := _UNIT.search(header)) else ""


def _wordings(group: str, own: str) -> Iterator[str]:
    unit = _unit_of(own) or _unit_of(group)
    group_name, own_name = _UNIT.sub("", group), _UNIT.sub("", own)
    yield f"{group_name} {own_name}{unit}"
    yield f"{own_name} {group_name}{unit}"
    if own_name.casefold() in ("name", "names"):
        yield group
    yield own_name + unit
    yield own
