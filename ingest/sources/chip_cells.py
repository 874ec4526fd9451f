"""A user's cell of accelerators: `512 x H100; B200 x 64`, `4 nodes x 8 H100`, `2 x GB200 NVL72`."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from computekg.ingest.catalogue.systems import chips_of_system, is_accelerator
from computekg.ingest.readers.columns import Column, Holds, within
from computekg.ingest.readers.grid import Cell, CellError, lines_of

_LONGEST = 5000
_LARGEST = 10**15
_COUNT = r"(?P<count>\d{1,3}(?:\.\d{1,3})?[kK]|\d{1,3}(?:[,. ']\d{3}){1,4}|\d{1,15})"
_HOLDERS = r"(?:node|server|rack|cabinet|system|pod|tray|host|machine|instance|baseboard|board)s?|boxes|chassis"
_CHIPS = r"(?:GPU|accelerator|chip|card|unit)s?"
_TIMES = "[x×*✕]"
# A model has a letter and a digit, and a memory size is none: "2080 Ti" and "4090 24GB" hold no count.
_MODEL = re.compile(r"[A-Za-z][ -]?\d|\d(?!\d| ?Gi?B?\b)[A-Za-z]")
_OF = rf"{_TIMES}(?=[ \d])|of\b|(?:each )?with\b|@"
_UNIT = rf"(?:{_TIMES}|{_CHIPS})"
_NO_MODEL = r"(?!(?-i:X)\d)"  # "Tegra X1" is a name.
_NO_SUFFIX = r"(?!(?-i:X(?![A-Z]{1,3}\d)[A-Za-z])|xtx?\b)"  # So is "7900 XTX".
_COUNTED = rf"(?: (?:(?P<holder>{_HOLDERS})|{_CHIPS}))?"
_FACTORS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_COUNT} ?(?:{_TIMES} ?)?(?P<holder>{_HOLDERS})\b[:,]? ?(?:{_OF})? ?(?P<rest>\S.*)",
        rf"{_COUNT} ?(?:{_CHIPS} )?{_NO_SUFFIX}{_TIMES} ?(?P<rest>\S.*)",
        rf"(?P<rest>\S.*?)(?: {_NO_MODEL}{_TIMES}|[×*✕]|(?<=\d)x(?=\d)) ?{_COUNT}{_COUNTED}",
        rf"(?P<rest>\S.*?) ?\((?:{_TIMES} ?(?=\d+\))|(?=[\d,]+ ?{_UNIT}\))){_COUNT} ?{_UNIT}?\)",
        rf"(?P<rest>\S.*?): ?{_COUNT}",
    )
]
# The number belongs to these words, as in "80 GB A100" and "4090 D V2".
_UNIT_OR_SUFFIX = r"(?:[GTM]i?B|G|nm|W|D|Ti|Super|XTX?|Ada)\b"
_BARE_FACTOR = re.compile(rf"{_COUNT}(?:[- ]{_CHIPS})? (?!{_UNIT_OR_SUFFIX})(?P<rest>\S.*)", re.IGNORECASE)
_HOLDER = re.compile(rf" (?:{_HOLDERS})$", re.IGNORECASE)
_EACH = re.compile(rf" (?:each|per (?:{_HOLDERS}))$", re.IGNORECASE)
_SYSTEM = re.compile(
    r"NVL[ -]?\d++(?! ?Gi?B?\b)|\b[DHM]GX(?!S)|(?:Super|Base)POD|UltraServer|CloudMatrix|GB\d+ Superchip"
    r"|\.\d*xlarge|PowerEdge|ProLiant|ThinkSystem|\bXE\d{4}|\bSYS-",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[;|]|,(?!\d{3})(?! ?each\b)| (?:\+|&|and) |\+(?= ?\d)")


class Chips(NamedTuple):
    counts: dict[str, int | None]
    """By the accelerator's name; None where the cell gives no number, or a number of systems of unknown size."""
    doubts: list[str]


def chips_column(*headers: str) -> Column[Chips]:
    return Column(headers, Holds.TEXT, lambda cell, _: _chips_in(cell), counts_inside=True)


def _chips_in(cell: Cell) -> Chips:
    chips = Chips({}, [])
    for piece in _pieces(cell):
        if re.fullmatch(r"[\d.,' ]+", piece):
            raise CellError("is a number, and this column names accelerators; call a column of counts gpu_count")
        for chip, number in _counts(piece, chips.doubts).items():
            if number and number > _LARGEST:
                raise CellError("is too large")
            before = chips.counts.get(chip, 0)
            chips.counts[chip] = None if before is None or number is None else before + number
    return chips


def _pieces(cell: Cell) -> Iterator[str]:
    lines = lines_of(cell)
    # A name can be wrapped over two lines too, but then only one of them has the model.
    text = (";" if all(map(_MODEL.search, lines)) else " ").join(lines)
    return filter(None, map(str.strip, _SEPARATOR.split(within(_LONGEST, text))))


def _counts(piece: str, doubts: list[str]) -> dict[str, int | None]:
    name, number, counts_holders = _factored(piece)
    if name != (plain := _HOLDER.sub("", name)):
        # In "4 x 8 x H100 nodes" the 8 is the size of a node. In "4 x H100 nodes" nothing is.
        name, counts_holders = plain, counts_holders or len(re.findall(rf"(?<![\w.,-])\d+(?:\b|{_TIMES})", piece)) < 2
    is_system = _SYSTEM.search(name) is not None and not is_accelerator(name)
    if is_system and (held := chips_of_system(name) or chips_of_system(name.removesuffix("s"))):
        return {chip: None if number is None else number * size for chip, size in held.items()}
    if number is not None and (is_system or counts_holders):
        doubts.append(
            f"'{piece}' counts systems whose size is not known, so it gives no number of accelerators. "
            "Write the size in, as in '4 x 8 x H100', or give gpu_count."
        )
        number = None
    return {name: number}


def _factored(piece: str) -> tuple[str, int | None, bool]:
    """The name, the product of the numbers around it, and whether all of those count holders and none chips."""
    name, number, counts_holders = _EACH.sub("", piece), None, True
    is_per_holder = name != piece
    factors = 0
    while match := next(filter(None, (form.fullmatch(name) for form in _FACTORS)), None) or _bare_factor(name):
        digits = match["count"]
        factor = int(Decimal(digits[:-1]) * 1000) if digits[-1] in "kK" else int(re.sub(r"\D", "", digits))
        name, number, factors = match["rest"], factor * (1 if number is None else number), factors + 1
        counts_holders = counts_holders and bool(match.groupdict().get("holder"))
    if is_per_holder and factors == 1:
        raise CellError("gives the number in each system but not the number of systems; write it as '4 x 8 x H100'")
    return name, number, counts_holders and number is not None


def _bare_factor(text: str) -> re.Match[str] | None:
    match = _BARE_FACTOR.fullmatch(text)
    return match if match and _MODEL.search(match["rest"]) else None
