"""Refuses nesting so deep that a parser would overflow its stack or run for minutes."""

import re
from itertools import accumulate

from computekg.errors import InputError

MAX_DEPTH = 100

_STRING = rb'"(?:[^"\\\r\n]++|\\.)*+"?'
# Strings, IRIs, comments and escapes: a bracket in one of these opens nothing.
_TURTLE_TEXT = (
    rb'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:""")?'
    rb"|'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:''')?"
    rb"|" + _STRING + rb"|'(?:[^'\\\r\n]++|\\.)*+'?"
    rb'|<[^<>"\s]*+>|#[^\r\n]*+|\\.'
)
TURTLE_BRACKETS = re.compile(rb"(<<|>>|[][(){}])|" + _TURTLE_TEXT)
OWL_BRACKETS = re.compile(rb'([][(){}])|"(?:[^"\\]++|\\[\s\S])*+"?|<[^<>"\s]*+>|#[^\r\n]*+')
JSON_BRACKETS = re.compile(rb"([][{}])|" + _STRING)
_STEPS = {b"": 0, **dict.fromkeys((b"[", b"(", b"{", b"<<"), 1), **dict.fromkeys((b"]", b")", b"}", b">>"), -1)}


def refuse_deep_nesting(content: bytes, name: str, brackets: re.Pattern[bytes]) -> None:
    if sum(content.count(bracket) for bracket, step in _STEPS.items() if step > 0) <= MAX_DEPTH:
        return
    if max(accumulate(map(_STEPS.__getitem__, brackets.findall(content))), default=0) <= MAX_DEPTH:
        return
    depth = 0
    for token in brackets.finditer(content):
        depth += _STEPS[token[1] or b""]
        if depth > MAX_DEPTH:
            lines = content[: token.start()].decode().split("\n")
            raise too_deep(f"{name}, line {len(lines)}, column {len(lines[-1]) + 1}")


def too_deep(where: str) -> InputError:
    return InputError(f"{where}: nested more than {MAX_DEPTH} levels deep. Give the inner nodes IRIs of their own.")
