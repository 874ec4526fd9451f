"""Numbers, counts and lists for people, the same on a page, in a terminal and in a message."""

import re
from collections.abc import Iterable
from decimal import Decimal

UNKNOWN = "unknown"

_SCALES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_INITIALS = re.compile(r"\b(hpc|pdu|ups|cdu)\b")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([, \u00a0\u202f])[0-9]{3}(\1[0-9]{3})*(\.[0-9]+)?")
_SCIENTIFIC = re.compile(r"[+-]?[0-9]{1,20}(\.[0-9]{1,20})?[eE]\+?[0-9]{1,2}")


def in_digits(typed: str) -> str:
    """`100,000` or `1e5` as `100000`. Any other text is left as it is, so that `1,5` is refused and not misread."""
    if grouped := _GROUPED.fullmatch(typed.strip()):
        return grouped[0].replace(grouped[1], "")
    return f"{Decimal(typed):f}" if _SCIENTIFIC.fullmatch(typed.strip()) else typed


def figure(value: float | None, digits: int = 3) -> str:
    """With separators, and rounded to whole units or to this many significant digits, whichever keeps more."""
    if value is None:
        return UNKNOWN
    if value and not 1e-5 <= abs(value) < 1e15:
        mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
        return f"{float(mantissa):g} × 10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{Decimal(f'{value:.{digits}g}'):,f}"


def brief(value: float | None, least: float = 10_000) -> str:
    """As a headline or an axis has it, from `least` upward: 1.25M."""
    if value is None or abs(value) < least:
        return figure(value)
    rounded = float(f"{value:.3g}")
    scale, letter = next(step for step in _SCALES if abs(rounded) >= step[0])
    return figure(rounded / scale) + letter if abs(rounded) < 1e15 else figure(value)


def percent(share: float | None) -> str:
    """Never rounded to all or to nothing."""
    if share is None:
        return UNKNOWN
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 - 1e-9 else f"{share:.1%}"


def kind_name(kind: str, count: int = 1) -> str:
    noun = _INITIALS.sub(lambda word: word[0].upper(), kind.replace("_", " ")).replace("organization", "organisation")
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("ch", "s", "S")) else "s")
    return noun if count == 1 else plural


def counted(count: int, kind: str) -> str:
    return f"{count:,} {kind_name(kind, count)}"


def listed(items: Iterable[str], joint: str = "and", most: int = 20) -> str:
    """`a, b and c`; a longer list than `most` ends with how many it leaves out."""
    shown = list(items)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return f"{', '.join(shown[:-1])} {joint} {shown[-1]}" if len(shown) > 1 else "".join(shown)
