"""Chips as drivers and schedulers name them: `nvidia_a100_80gb_pcie`, `Tesla-V100-SXM2-32GB`, `rtx8000`."""

import re
from collections.abc import Iterator

_FORM = re.compile(r"sxm\d?|pcie|nvl|oam")
_MEMORY = re.compile(r"(\d{1,3})(?:gb?)?")
_SIZES = frozenset({12, 16, 24, 32, 40, 48, 64, 80, 94, 96, 128, 141, 144, 180, 192})
_DETAIL = re.compile(r"hbm\d\w?|mega|server|workstation|edition|max|q|podslice|device|slice")
# Some sites write a name as one word: `nvidiah100pcie`, `a100sxm4`.
_RUN_TOGETHER = re.compile(r"^(?:nvidia|tesla)(?=[a-z])|(?<=\d)(?:sxm\d?|pcie|nvl$)")
# Schedulers leave out a card's product line, and makers' tables have it.
_LINES = ("", "Quadro", "RTX", "GTX", "Instinct")
_ENDINGS = ("", "Generation", "Blackwell")


def chip_spellings(name: str) -> Iterator[str]:
    """What a name without spaces may stand for, the most exact first. The last are its family's."""
    if " " in name or len(name) > 80:
        return
    model: list[str] = []
    form = memory = ""
    for word in re.findall(r"[a-z0-9]+", _RUN_TOGETHER.sub(r" \g<0> ", name.lower().replace("pci-e", "pcie"))):
        has_number = any(char.isdigit() for char in "".join(model))
        size = _MEMORY.fullmatch(word)
        if _FORM.fullmatch(word):
            form = word
        elif has_number and size and (word != size[1] or int(word) in _SIZES):
            memory = f"{size[1]}GB"
        elif not (has_number and _DETAIL.fullmatch(word)):
            model.append(word)
    stem = " ".join(word for word in model if word not in ("nvidia", "geforce")) or name
    brand = "NVIDIA" if "nvidia" in model else ""
    # A variant that is known without its memory may have another size, so that is not tried.
    details = [(form, memory), (memory, form), ("", memory) if memory and not form else ("", ""), ("", "")]
    for detail in dict.fromkeys(details):
        for line in _LINES:
            for ending in _ENDINGS:
                yield " ".join(filter(None, (brand, line, stem, ending, *detail)))
