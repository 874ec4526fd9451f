"""Properties as a sentence for people names them."""

import re
from collections.abc import Mapping
from functools import cache

from computekg.ontology.documents import ontology_triples
from computekg.rdf.literals import text_of
from computekg.rdf.terms import RDFS, local_name

# A quotation is matched too, so that the words inside it are passed over.
_CODE_WORD = re.compile(r"""(?<!\w)'[^'\s][^']*'(?!\w)|(?<![\w:/.#-])[a-z][a-z0-9]*[A-Z_]\w*(?![\w/-]|\.\w)""")
_VERBAL = re.compile(r"^(is|has|requires) | (by|on|in|of|to|at|as|from|with|since|into|for)$")


@cache
def built_in_labels() -> Mapping[str, str]:
    """By local name."""
    return {
        local_name(term): text_of(label) for term, predicate, label in ontology_triples() if predicate == RDFS.label
    }


def with_labels(text: str, labels: Mapping[str, str]) -> str:
    """With `GPU count` for `hasGPUCount`. A label that is no noun is put in quotes, and quoted text stays."""

    def label(word: re.Match[str]) -> str:
        found = labels.get(word[0], word[0])
        return f"“{found}”" if word[0] in labels and _VERBAL.search(found) else found

    return _CODE_WORD.sub(label, text)


def for_a_terminal(text: str, name: str | None) -> str:
    """In words, followed by the property's name as queries and `--property` take it."""
    plain = with_labels(text, built_in_labels())
    return f"{plain} [{name}]" if name and name in text and name not in plain else plain
