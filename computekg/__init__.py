"""A knowledge graph of the world's AI compute.

`computekg.open` and what it returns are the whole public interface; every submodule is private.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from computekg.api import KnowledgeGraph

__all__ = ["open"]


def open(directory: str | os.PathLike[str] | None = None, *, at: str | int | None = None) -> "KnowledgeGraph":
    """The store in this directory, else in `COMPUTEKG_STORE`, else in the user's data folder. `at` names a tag."""
    # Query workers import this package too, and must start quickly.
    from computekg.api import KnowledgeGraph

    return KnowledgeGraph(directory)._read_at(at)
