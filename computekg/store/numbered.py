"""Graphs as sorted arrays of numbers, which are quick to save and to compare with another commit's."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from computekg.rdf.triples import Graph, Literal, Term, Triple
from computekg.store.backend import Dataset

Pairs = NDArray[np.int64]
"""Sorted and distinct: each is a subject's number in the high half and a value's in the low half."""

_HALF = 32
_LOW = (1 << _HALF) - 1
_NO_PAIRS: Pairs = np.empty(0, np.int64)


class Numbering:
    """Gives each term the next number when it first comes."""

    def __init__(self) -> None:
        self.numbers: dict[Term, int] = defaultdict(count().__next__)
        self._terms: list[Term] = []

    def of(self, terms: Iterable[Term]) -> NDArray[np.int64]:
        return np.fromiter(map(self.numbers.__getitem__, terms), np.int64)

    @property
    def terms(self) -> list[Term]:
        if len(self._terms) < len(self.numbers):
            self._terms = list(self.numbers)
        return self._terms


class NumberedGraph:
    def __init__(self, numbering: Numbering, by_predicate: dict[str, Pairs]) -> None:
        self.numbering = numbering
        self.by_predicate = {predicate: pairs for predicate, pairs in by_predicate.items() if len(pairs)}

    @classmethod
    def of(cls, numbering: Numbering, triples: Iterable[Triple]) -> "NumberedGraph":
        by_predicate = {}
        if isinstance(triples, Graph):
            for predicate, pairs in triples.by_predicate.items():
                subjects = numbering.of(pairs)
                try:  # Most properties have one value, which spares a second walk over their sets.
                    values = numbering.of([value for (value,) in pairs.values()])
                except ValueError:
                    values = numbering.of(chain.from_iterable(pairs.values()))
                    subjects = np.repeat(subjects, np.fromiter(map(len, pairs.values()), np.int64))
                by_predicate[predicate] = np.sort(subjects << _HALF | values)
        else:
            subjects, predicates, values = numbering.of(chain.from_iterable(triples)).reshape(-1, 3).T
            for number in _distinct(predicates).tolist():
                own = predicates == number
                by_predicate[str(numbering.terms[number])] = _distinct(subjects[own] << _HALF | values[own])
        return cls(numbering, by_predicate)

    def __len__(self) -> int:
        return sum(map(len, self.by_predicate.values()))

    def __iter__(self) -> Iterator[Triple]:
        terms = self.numbering.terms
        for predicate, pairs in self.by_predicate.items():
            for subject, value in zip((pairs >> _HALF).tolist(), (pairs & _LOW).tolist(), strict=True):
                yield terms[subject], predicate, terms[value]

    def batches(self, most: int) -> Iterator[tuple[list[int], str, list[int]]]:
        """Some subjects' numbers, a predicate, and the numbers of their values."""
        for predicate, pairs in self.by_predicate.items():
            for start in range(0, len(pairs), most):
                some = pairs[start : start + most]
                yield (some >> _HALF).tolist(), predicate, (some & _LOW).tolist()

    def __sub__(self, other: "NumberedGraph") -> "NumberedGraph":
        """Both must have the same numbering, here and in `beside`."""
        kept = {
            p: pairs[~_among(pairs, other.by_predicate.get(p, _NO_PAIRS))] for p, pairs in self.by_predicate.items()
        }
        return NumberedGraph(self.numbering, kept)

    def beside(self, other: "NumberedGraph") -> "NumberedGraph":
        """Our statements that have the subject and predicate of one of the other's."""
        kept = {
            predicate: pairs[_among(pairs >> _HALF, theirs >> _HALF)]
            for predicate, theirs in other.by_predicate.items()
            if (pairs := self.by_predicate.get(predicate)) is not None
        }
        return NumberedGraph(self.numbering, kept)

    def only(self, *predicates: str) -> "NumberedGraph":
        return NumberedGraph(self.numbering, {p: self.by_predicate.get(p, _NO_PAIRS) for p in predicates})

    def about(self, subjects: Iterable[Term]) -> "NumberedGraph":
        wanted = np.sort(np.fromiter((self.numbering.numbers.get(subject, -1) for subject in subjects), np.int64))
        kept = {predicate: pairs[_among(pairs >> _HALF, wanted)] for predicate, pairs in self.by_predicate.items()}
        return NumberedGraph(self.numbering, kept)

    def subjects(self) -> set[str]:
        numbers = np.concatenate([_NO_PAIRS, *(pairs >> _HALF for pairs in self.by_predicate.values())])
        return set(map(self.numbering.terms.__getitem__, _distinct(numbers).tolist()))  # type: ignore[arg-type]


class NumberedDataset(Mapping[str | None, NumberedGraph]):
    """A snapshot's graphs. Those in `aside` are saved with them, but are no part of the database."""

    def __init__(self, numbering: Numbering | None = None) -> None:
        self.numbering = numbering or Numbering()
        self.aside: dict[str, NumberedGraph] = {}
        self._graphs: dict[str | None, NumberedGraph] = {}
        self._terms_used = 0

    @classmethod
    def of(cls, dataset: Dataset) -> "NumberedDataset":
        if isinstance(dataset, NumberedDataset):
            return dataset
        numbered = cls()
        numbered.add(dataset)
        return numbered

    def add(self, dataset: Dataset) -> None:
        self._graphs |= {name: self._numbered(triples) for name, triples in dataset.items()}

    def set_aside(self, name: str, triples: Iterable[Triple]) -> None:
        self.aside[name] = self._numbered(triples)

    def _numbered(self, triples: Iterable[Triple]) -> NumberedGraph:
        graph = NumberedGraph.of(self.numbering, triples)
        self._terms_used = len(self.numbering.numbers)
        return graph

    def __getitem__(self, name: str | None) -> NumberedGraph:
        return self._graphs[name]

    def __iter__(self) -> Iterator[str | None]:
        return iter(self._graphs)

    def __len__(self) -> int:
        return len(self._graphs)

    def graph(self, name: str | None) -> NumberedGraph:
        """Empty if there is none of this name."""
        return self._graphs.get(name) or NumberedGraph(self.numbering, {})

    def to_bytes(self) -> bytes:
        """One line of JSON, then little-endian 64-bit integers: each term's form, and each predicate's pairs."""
        terms = list(islice(self.numbering.numbers, self._terms_used))
        forms: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        arrays = [np.fromiter((-1 if isinstance(term, str) else forms[term[1:]] for term in terms), np.int64)]
        parts = []
        both: list[Iterable[tuple[str | None, NumberedGraph]]] = [self._graphs.items(), self.aside.items()]
        for is_aside, graphs in enumerate(both):
            for name, graph in graphs:
                parts.append([is_aside, name, {p: len(pairs) for p, pairs in graph.by_predicate.items()}])
                arrays += graph.by_predicate.values()
        texts = [term if isinstance(term, str) else term[0] for term in terms]
        header = json.dumps({"texts": texts, "forms": list(forms), "graphs": parts}, separators=(",", ":"))
        return b"".join([header.encode(), b"\n", *(np.ascontiguousarray(array, "<i8").data for array in arrays)])

    @classmethod
    def read(cls, path: Path, numbering: Numbering) -> "NumberedDataset":
        """From a file that has passed its checksum, in the numbering of the dataset to compare it with."""
        with path.open("rb") as file:
            header = json.loads(file.readline())
            numbers = np.frombuffer(file.read(), "<i8")
        texts, forms, new = header["texts"], [tuple(form) for form in header["forms"]], tuple.__new__
        start = len(texts)
        terms = zip(texts, numbers[:start].tolist(), strict=True)
        renumbered = numbering.of([text if form < 0 else new(Literal, (text, *forms[form])) for text, form in terms])
        dataset = cls(numbering)
        for is_aside, name, sizes in header["graphs"]:
            by_predicate = {}
            for predicate, size in sizes.items():
                pairs, start = numbers[start : start + size], start + size
                by_predicate[predicate] = np.sort(renumbered[pairs >> _HALF] << _HALF | renumbered[pairs & _LOW])
            (dataset.aside if is_aside else dataset._graphs)[name] = NumberedGraph(numbering, by_predicate)
        return dataset


def _distinct(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Several times faster than `np.unique`, which hashes."""
    ordered = np.sort(numbers)
    return np.compress(np.diff(ordered, prepend=-1) != 0, ordered)


def _among(numbers: NDArray[np.int64], ordered: NDArray[np.int64]) -> NDArray[np.bool_]:
    if not len(ordered):
        return np.zeros(len(numbers), np.bool_)
    found: NDArray[np.bool_] = ordered.take(ordered.searchsorted(numbers), mode="clip") == numbers
    return found
