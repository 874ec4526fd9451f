"""What `computekg.open` returns: a method for each command."""

from computekg.api.answers import Answers
from computekg.api.checking import Checking
from computekg.api.commits import Commits
from computekg.api.exporting import Exporting
from computekg.api.history import History
from computekg.api.querying import Querying
from computekg.api.updating import Updating


class KnowledgeGraph(Answers, Checking, Commits, Querying, Updating, Exporting, History):
    """A store. Each call sees the newest commit; the first call on a missing store creates it, as `init` does."""
