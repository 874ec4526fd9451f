"""Finds where a query's text takes its parameters, so never in a string, an IRI or a comment.

It reads tokens, since the parser takes no `$name` after LIMIT or in VALUES.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from computekg.sparql.tokens import place, tokens

_ESCAPED_ASCII = re.compile(r"\\(?:u00|U000000)[0-7][0-9A-Fa-f]")
_OTHER_FORMS = ("ASK", "CONSTRUCT", "DESCRIBE", "INSERT", "DELETE", "WITH", "{")


class FileFaultError(Exception):
    """A fault at one line of a query's file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Place(Enum):
    TERM = auto()
    """Anywhere that a term can stand."""
    VALUES = auto()
    """VALUES ?x { $name }"""
    IN = auto()
    """?x IN ($name)"""
    BOUND = auto()
    """BOUND($name), which asks whether it has a value."""


class Slot(NamedTuple):
    name: str
    place: Place
    start: int
    end: int
    line: int

    def filled(self, terms: Sequence[str]) -> str:
        """What stands here. Without a value, the parameter acts as a variable that nothing binds."""
        match self.place:
            case Place.BOUND:
                return "true" if terms else "false"
            case Place.VALUES:
                return " ".join(terms) or "UNDEF"
            case Place.IN:
                return ", ".join(terms)
            case Place.TERM:
                return terms[0] if terms else f"?{self.name}__not_given"


class Template:
    def __init__(self, text: str) -> None:
        self.text = text
        self._tokens = list(tokens(text))
        self._words = [token[0].upper() for token in self._tokens]
        self._refuse_unclear_text()
        self.slots = [self._slot(at) for at, word in enumerate(self._words) if word[0] == "$" and word != "$"]
        self.columns = tuple(self._projected())
        """The variables that it selects; none for `SELECT *`."""

    def filled(self, terms: dict[str, list[str]]) -> str:
        pieces, done = [], 0
        for slot in self.slots:
            before = "" if self.text[slot.start - 1] in " (" else " "
            after = "" if self.text[slot.end : slot.end + 1] in " )\n" else " "
            pieces += [self.text[done : slot.start], before, slot.filled(terms[slot.name]), after]
            done = slot.end
        return "".join([*pieces, self.text[done:]])

    def _refuse_unclear_text(self) -> None:
        """Where engines could disagree on what is inside a string, a value could end up outside of one."""
        if escape := _ESCAPED_ASCII.search(self.text):
            raise FileFaultError(self._line(escape.start()), f"write the character itself in place of {escape[0]}")
        for token in self._tokens:
            if token.lastgroup == "open_string":
                raise FileFaultError(self._line(token.start()), "a string is not closed")

    def _slot(self, at: int) -> Slot:
        role, first, last = Place.TERM, at, at
        match self._around(at, 3, 1):
            case [_, "BOUND", "(", _, ")"]:
                role, first, last = Place.BOUND, at - 2, at + 1
            case [_, "IN", "(", _, ")"]:
                role = Place.IN
            case ["VALUES", _, "{", _, "}"]:
                role = Place.VALUES
        start = self._tokens[first].start()
        return Slot(self._tokens[at][0][1:], role, start, self._tokens[last].end(), self._line(start))

    def _projected(self) -> Iterator[str]:
        opening = next((at for at, word in enumerate(self._words) if word in ("SELECT", *_OTHER_FORMS)), None)
        if opening is None or self._words[opening] != "SELECT":
            line = self._line(len(self.text.rstrip()) if opening is None else self._tokens[opening].start())
            raise FileFaultError(line, "a stored query must be a SELECT")
        depth = 0
        for at in range(opening, len(self._words)):
            word = self._words[at]
            depth += (word == "(") - (word == ")")
            if depth == 0 and word in ("WHERE", "FROM", "{"):
                return
            if word[0] == "?" and (depth == 0 or (depth == 1 and self._words[at - 1] == "AS")):
                yield self._tokens[at][0][1:]

    def _around(self, at: int, before: int, after: int) -> list[str]:
        return [self._words[i] if 0 <= i < len(self._words) else "" for i in range(at - before, at + after + 1)]

    def _line(self, offset: int) -> int:
        return place(self.text, offset)[0]
