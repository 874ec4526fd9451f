"""The forms in which names are compared, by ingest and by every question alike."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from computekg.rdf.terms import ID

_LEGAL_FORMS = frozenset(
    {"ag", "bv", "co", "corp", "corporation", "gmbh", "inc", "incorporated", "kk", "limited", "llc", "ltd", "nv", "plc"}
)
_BRANDS = {
    **dict.fromkeys(("nvidia", "geforce"), "nvidia"),
    **dict.fromkeys(("amd", "radeon", "instinct"), "amd"),
    **dict.fromkeys(("amazon", "aws"), "amazon"),
    **dict.fromkeys(("intel", "habana"), "intel"),
    **{vendor: vendor for vendor in ("google", "huawei", "meta", "microsoft", "cerebras", "sambanova")},
}
# "Tesla" is both a line of NVIDIA's and a vendor, so it tells nothing.
_CHIP_FILLERS = frozenset({*_BRANDS, "tesla", "gpu", "gpus"})
_VARIANT = re.compile(r"\b(SXM\d?|PCI-?E|PCle|NVL\d*|HGX|DGXS?|OAM|Superchip|HBM\d\w?|\d+ ?GB?)\b", re.IGNORECASE)
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_ACCENT = re.compile("[\u0300-\u036f\ufe00-\ufe0f\U000e0100-\U000e01ef]")  # And variation selectors.
_SPACE_NOT_BETWEEN_DIGITS = re.compile(r" (?!(?<=\d )\d)")


@lru_cache(maxsize=1024)
def folded(name: str) -> str:
    """The name in any letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(maxsize=1024)
def words_of(name: str) -> tuple[str, ...]:
    text = name.replace("+", " plus ")
    if text.isascii():
        return tuple(_ASCII_WORD.findall(text.lower()))
    text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return tuple("".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text).split())


@lru_cache(maxsize=1024)
def match_key(kind: str, name: str) -> str:
    """What is left of a name without case, accents, punctuation, legal forms and chip brands."""
    words = list(words_of(name))
    if kind == "organization":
        while len(words) > 1 and words[-1] in _LEGAL_FORMS:
            words.pop()
        if len(words) > 1 and words[0] == "the":
            del words[0]
    elif kind == "accelerator":
        words = [re.sub(r"^(\d+)g$", r"\1gb", word) for word in words if word not in _CHIP_FILLERS] or words
    # "Trainium 2" is "Trainium2", but "Pod 1.5" is not "Pod 15".
    return _SPACE_NOT_BETWEEN_DIGITS.sub("", " ".join(words)) or folded(name)


def brands_clash(kind: str, one: str, other: str) -> bool:
    """Whether two chip names, alike without their brands, name different vendors."""
    if kind != "accelerator":
        return False
    first, second = ({_BRANDS[word] for word in words_of(name) if word in _BRANDS} for name in (one, other))
    return bool(first and second and not first & second)


def family_name(chip: str) -> str | None:
    """A chip's name without its form and memory size, or None if it names neither."""
    stem, removed = _VARIANT.subn(" ", chip)
    stem = " ".join(re.sub(r"\([\s,/-]*\)", " ", stem).split()).strip(" -,/")
    return stem if removed and any(word not in _CHIP_FILLERS for word in words_of(stem)) else None


def without_id_prefix(name: str) -> str:
    """People copy an id from a query's answer as `id:tsmc`, or as the whole IRI."""
    return name.removeprefix("id:").removeprefix(ID.base) or name


def split_list(text: str, is_name: Callable[[str], bool]) -> list[str]:
    """The names in a filter's `US,GB` or `{US,GB}`. The longest name wins, since a name can hold commas."""
    if not re.search("[,{]", text) or is_name(text):
        return [text]
    pieces, names = text.strip().removeprefix("{").removesuffix("}").split(","), []
    while pieces:
        count = next((n for n in range(min(len(pieces), 4), 1, -1) if is_name(",".join(pieces[:n]))), 1)
        names.append(",".join(pieces[:count]).strip())
        del pieces[:count]
    return names
