"""Fields as a sentence names them."""

from collections.abc import Iterable

from computekg.ontology.fields import FIELDS_BY_PROPERTY

_LABELS = {field.name: field.label for field in FIELDS_BY_PROPERTY.values()}


def field_words(name: str) -> str:
    """`dense FP4` for `fp4_tflops`. An abbreviation keeps its capitals."""
    label = _LABELS.get(name) or name.replace("_", " ")
    return label[0].lower() + label[1:] if label[1:2].islower() and label != "Rmax" else label


def fields_in_words(names: Iterable[str]) -> str:
    return ", ".join(map(field_words, names))
