"""SPARQL's tokens, for the text that the parser cannot read. Whatever it can read is taken from its tree instead.

That is: a query with a fault to place; a stored query, in which `LIMIT $n` is not grammatical; an update or a query for
another server, which may use syntax beyond SPARQL 1.1; and the spellings that `parser` hides from its grammar.
The guard against SERVICE in the embedded store uses neither these nor the parser.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

Token = re.Match[str]
"""Its `lastgroup` is its kind."""

_NAME_PART = r"[\w\u00b7\u0300-\u036f\u203f\u2040]"
_LOCAL = rf"(?:{_NAME_PART}|[:%-]|\\[^\w\s]|\\_)"
_IN_IRI = r"""[^<>"{}|^`\x00-\x20"""
_TOKEN = re.compile(
    rf"""(?P<comment>\#[^\n\r]*)
    |(?P<string>\"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\"|'''(?:[^'\\]|\\.|'(?!''))*+'''
        |"(?!"")(?:[^"\\\r\n]|\\.)*+"|'(?!'')(?:[^'\\\r\n]|\\.)*+')
    |(?P<open_string>\"\"\"|'''|["'])
    # With no scheme, what holds a quote or a parameter is a comparison: ?a<$low&&?b>2
    |(?P<iri><(?:[A-Za-z][\w+.-]*+://|urn:|mailto:|tag:){_IN_IRI}]*+>|<{_IN_IRI}$']*+>)
    |(?P<open_iri><(?:[A-Za-z][\w+.-]*+://|urn:){_IN_IRI}]*+)
    |(?P<variable>[?$]{_NAME_PART}++)
    |(?P<blank>_:\w(?:\.*+[\w-])*+)
    |(?P<name>(?:[^\W\d_](?:\.?[\w-]){{0,200}}+)?:(?:(?!-){_LOCAL}(?:\.*+{_LOCAL})*+)?)
    |(?P<word>@?\w++)
    |(?P<sign><<\(|\)>>|\{{\||\|\}}|[^ \t\r\n])""",
    re.VERBOSE | re.DOTALL,
)


def tokens(text: str) -> Iterator[Token]:
    """All but comments and white space."""
    return (token for token in _TOKEN.finditer(text) if token.lastgroup != "comment")


def undeclared_prefixes(text: str) -> set[str]:
    words = list(tokens(text))
    declared = {name[0] for keyword, name in pairwise(words) if keyword[0].upper() == "PREFIX"}
    used = {word[0].partition(":")[0] for word in words if word.lastgroup == "name"}
    return {prefix for prefix in used if f"{prefix}:" not in declared}


def place(text: str, offset: int) -> tuple[int, int]:
    """The line and the column, both from 1."""
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
