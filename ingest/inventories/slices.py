"""Names of parts of a GPU, which schedulers count as if they were GPUs."""

import re

_SLICE = re.compile(
    r"(?:^|[-_ ])(?:mig(?:[-_ ].*)?|(?:\dc[._])?\dg[._-]\d+(?:gb)?(?:[+._-]\w+)?|vf|[cdqt]px)$"  # MIG, AMD's partitions
    r"|(?<=\w)(?:dx?)?[-_]\d{1,2}[abcq]$",  # vGPU profiles, such as A100D-40C
    re.IGNORECASE,
)


def sliced_model(name: str) -> str | None:
    """The model that a slice is cut from, which may be empty; None if the name is a whole GPU's."""
    found = _SLICE.search(name)
    return re.sub(r"(?i)^grid[-_ ]", "", name[: found.start()]) if found else None
