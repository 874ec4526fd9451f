"""Any web of the index's objects to bytes and back, as data alone.

Unlike unpickling, unpacking calls nothing that the bytes name. It makes built-in values, NumPy arrays and blank
instances of our own classes, and sets their attributes. Every object has a number, and objects of one shape are
packed together, so the work is done a batch at a time. A batch is a line of JSON, and then the bytes of its arrays.
"""

import json
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache, lru_cache
from importlib import import_module
from inspect import getattr_static
from itertools import chain, compress, count, islice, repeat, starmap
from operator import attrgetter
from threading import Lock, RLock
from types import FunctionType, MemberDescriptorType, MethodType
from typing import Any, BinaryIO
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

PACKAGES = ("computekg.analysis", "computekg.ontology", "computekg.rdf", "computekg.reasoner")
"""Those whose classes, with their methods, can be named. None of them starts a program or writes a file."""

# Other threads wait for the interpreter while a batch is packed or unpacked.
_BATCH = 20_000

Numbers = NDArray[np.int32]

_AS_JSON: tuple[type, ...] = (str, int, float, bool, type(None))
_AS_TEXT: dict[type, Callable[[str], object]] = {
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
    Decimal: Decimal,
    Fraction: Fraction,
}
_LOCKS: dict[type, Callable[[], object]] = {type(Lock()): Lock, type(RLock()): RLock}
_MAPPINGS: tuple[type, ...] = (dict, defaultdict, Counter, OrderedDict, WeakKeyDictionary)
_CACHED = type(cache(len))
_FIXED: tuple[type, ...] = (frozenset, range, slice, MethodType, _CACHED)
_BUILT_IN: dict[str, type] = {
    kind.__name__: kind for kind in (*_AS_JSON, *_AS_TEXT, *_LOCKS, *_MAPPINGS, list, set, tuple, *_FIXED)
}


class UnpackableError(ValueError):
    """An object is not data, or the bytes are not what `pack` writes."""


@dataclass
class _Batch:
    """Objects of one shape. Each has so many of the `children`, which are other objects' numbers."""

    form: str
    kind: Any
    values: Any
    own: Numbers
    sizes: Numbers
    children: Numbers


def pack(root: object, outside: object, out: BinaryIO) -> None:
    """`outside` is left out, and `unpack` is given what stands for it. Nothing may change the objects meanwhile."""
    _Packer(outside, out).pack(root)


class _Addresses:
    """Gives each object the next number when it first comes. A dict of millions would be half the index's own size."""

    def __init__(self) -> None:
        self._recent: dict[int, int] = defaultdict(count().__next__)
        self._sorted = np.zeros(1, np.uintp)
        self._numbers = np.zeros(1, np.int32)

    def numbers(self, objects: list[object]) -> Numbers:
        addresses = np.fromiter(map(id, objects), np.uintp, len(objects))
        places = self._sorted.searchsorted(addresses)
        numbers: Numbers = self._numbers.take(places, mode="clip")
        is_recent = self._sorted.take(places, mode="clip") != addresses
        numbers[is_recent] = np.fromiter(map(self._recent.__getitem__, addresses[is_recent].tolist()), np.int32)
        if len(self._recent) > 10 * _BATCH:
            self._settle()
        return numbers

    def _settle(self) -> None:
        addresses, numbers = np.fromiter(self._recent, np.uintp), np.fromiter(self._recent.values(), np.int32)
        order = addresses.argsort()
        places = self._sorted.searchsorted(addresses[order])
        self._sorted = np.insert(self._sorted, places, addresses[order])
        self._numbers = np.insert(self._numbers, places, numbers[order])
        self._recent.clear()


class _Packer:
    def __init__(self, outside: object, out: BinaryIO) -> None:
        self._out = out
        self._addresses = _Addresses()
        self._objects: list[Any] = []
        self._constants = _constants()
        self._number([outside])

    def pack(self, root: object) -> None:
        self._number([root])
        done = 1
        while objects := self._objects[done : done + _BATCH]:
            by_kind: dict[type, list[int]] = defaultdict(list)
            for number, kind in enumerate(map(type, objects), done):
                by_kind[kind].append(number)
            for kind, own in by_kind.items():
                self._pack_kind(kind, own)
            done += len(objects)

    def _number(self, objects: Iterable[object]) -> Numbers:
        """Those that are new join the queue."""
        parts, remaining = [np.empty(0, np.int32)], iter(objects)
        while some := list(islice(remaining, 5 * _BATCH)):
            numbers = self._addresses.numbers(some)
            highest = np.maximum.accumulate(np.concatenate(([len(self._objects) - 1], numbers[:-1])))
            self._objects += compress(some, (numbers > highest).tolist())
            parts.append(numbers)
        return np.concatenate(parts)

    def _pack_kind(self, kind: type, own: list[int]) -> None:
        objects = list(map(self._objects.__getitem__, own))
        if kind in _AS_JSON:
            self._write("json", None, own, objects)
        elif kind in _AS_TEXT or kind in _LOCKS:
            self._write("text", kind, own, [str(each) for each in objects])
        elif issubclass(kind, np.ndarray | np.generic | memoryview):
            self._pack_arrays(own, objects)
        elif issubclass(kind, type | FunctionType | Enum):
            self._write("named", None, own, [_name_of(each) for each in objects])
        elif kind in _MAPPINGS:
            factories = [_name_of(each.default_factory) for each in objects] if kind is defaultdict else None
            pairs = [[*each, *each.values()] for each in objects]
            self._write("mapping", kind, own, factories, pairs)
        elif kind in (list, set):
            self._write("collection", kind, own, None, objects)
        elif kind is frozenset or issubclass(kind, tuple):
            self._write("fixed", kind, own, None, objects)
        elif kind in (range, slice):
            self._write("fixed", kind, own, None, [(each.start, each.stop, each.step) for each in objects])
        elif kind is MethodType:
            self._write("fixed", kind, own, None, [(each.__func__, each.__self__) for each in objects])
        elif kind is _CACHED:
            self._write("fixed", kind, own, None, [(each.__wrapped__, each.cache_info().maxsize) for each in objects])
        else:
            self._pack_instances(kind, own, objects)

    def _pack_arrays(self, own: list[int], objects: list[Any]) -> None:
        arrays = [np.asarray(each) for each in objects]
        if any(array.dtype.hasobject or array.dtype.names for array in arrays):
            raise UnpackableError("an array of objects or records cannot be saved")
        uses = ("view" if type(each) is memoryview else "array" if type(each) is np.ndarray else "" for each in objects)
        about = [(a.dtype.str, a.shape, a.flags.writeable, use) for a, use in zip(arrays, uses, strict=True)]
        self._write("array", None, own, about)
        for array in arrays:
            self._out.write(array.tobytes())

    def _pack_instances(self, kind: type, own: list[int], objects: list[Any]) -> None:
        slots = _slots(kind)
        shapes: dict[tuple[str, ...] | None, list[int]] = defaultdict(list)
        for number, each in zip(own, objects, strict=True):
            shapes[None if id(each) in self._constants else tuple(getattr(each, "__dict__", ()))].append(number)
        for shape, numbers in shapes.items():
            alike = list(map(self._objects.__getitem__, numbers))
            if shape is None:
                self._write("named", None, numbers, [self._constants[id(each)] for each in alike])
                continue
            _require_plain(kind)
            names = (*slots, *shape)
            rows = (
                list(map(attrgetter(*names), alike))
                if len(names) > 1
                else [[getattr(each, name) for name in names] for each in alike]
            )
            self._write("instance", kind, numbers, names, rows)

    def _write(self, form: str, kind: type | None, own: list[int], values: object, rows: Sequence[Any] = ()) -> None:
        sizes, children = np.fromiter(map(len, rows), np.int32), self._number(chain.from_iterable(rows))
        arrays = np.array(own, np.int32), sizes, children
        self._out.write(json.dumps([form, _name_of(kind), values, [len(array) for array in arrays]]).encode() + b"\n")
        self._out.write(b"".join(array.astype("<i4").tobytes() for array in arrays))


def _constants() -> dict[int, list[str]]:
    """Code may tell these by their identity, so they are named and not copied."""
    modules = [(name, module) for name, module in list(sys.modules.items()) if name.startswith(PACKAGES)]
    return {id(value): [name, key] for name, module in modules for key, value in list(vars(module).items())}


def _name_of(thing: Any) -> list[str] | None:
    if thing is None:
        return None
    if isinstance(thing, type) and _BUILT_IN.get(thing.__name__) is thing:
        return ["", thing.__name__]
    path = f"{type(thing).__qualname__}.{thing.name}" if isinstance(thing, Enum) else thing.__qualname__
    if _named([thing.__module__, path]) is not thing:
        raise UnpackableError(f"{thing.__module__}.{path} cannot be found by its name")
    return [thing.__module__, path]


def _named(name: list[str] | None) -> Any:
    if name is None:
        return None
    module, path = name
    if not module:
        return _BUILT_IN[path]
    found = import_module(module) if module.startswith(PACKAGES) else None
    for part in path.split("."):
        found = found[part] if isinstance(found, type(Enum)) else getattr_static(found, part, None)
    owner = found if isinstance(found, type | FunctionType) else type(found)
    is_plain_function = isinstance(found, FunctionType) and "." not in found.__qualname__
    if is_plain_function or not (owner is object or owner.__module__.startswith(PACKAGES)):
        raise UnpackableError(f"{module}.{path} is none of the index's own classes and methods")
    return found


def _slots(kind: type) -> list[str]:
    members = (item for each in kind.__mro__ for item in vars(each).items())
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]


def _require_plain(kind: type) -> None:
    if not kind.__module__.startswith(PACKAGES) or issubclass(kind, dict | list | set | tuple | str | int | float):
        raise UnpackableError(f"a {kind.__module__}.{kind.__qualname__} cannot be saved")


def unpack(source: BinaryIO, outside: object) -> Any:
    """Containers and instances start empty, which lets them form cycles. What has a hash is made after its parts."""
    batches, made_of_nothing = [], []
    while line := source.readline():
        form, kind, values, lengths = json.loads(line)
        own, sizes, children = (np.frombuffer(source.read(4 * length), "<i4") for length in lengths)
        batch = _Batch(form, _named(kind), values, own, sizes, children)
        batches.append(batch)
        if not _is_hashed(batch):
            made_of_nothing.append((own, _as_array(_started(batch, source), len(own))))
    objects = np.empty(1 + sum(len(batch.own) for batch in batches), object)
    is_made = np.zeros(len(objects), np.bool_)
    for own, started in [(np.zeros(1, np.int32), _as_array([outside], 1)), *made_of_nothing]:
        objects[own], is_made[own] = started, True
    _make_hashed([batch for batch in reversed(batches) if _is_hashed(batch)], objects, is_made)
    for batch in batches:
        if len(batch.children) and not _is_hashed(batch):
            _fill(batch, objects[batch.own].tolist(), objects[batch.children].tolist())
    return objects[1]


def _is_hashed(batch: _Batch) -> bool:
    return batch.form == "fixed" or (batch.form == "instance" and batch.kind.__hash__ not in (None, object.__hash__))


def _as_array(objects: Iterable[object], length: int) -> NDArray[np.object_]:
    return np.fromiter(objects, object, length)


def _started(batch: _Batch, source: BinaryIO) -> Iterable[object]:
    kind, values, size = batch.kind, batch.values, len(batch.own)
    match batch.form:
        case "json":
            return values  # type: ignore[no-any-return]
        case "text":
            return (_LOCKS[kind]() for _ in values) if kind in _LOCKS else map(_AS_TEXT[kind], values)
        case "named":
            return map(_named, values)
        case "array":
            return [_array(source, *about) for about in values]
        case "mapping" if kind is defaultdict:
            return map(defaultdict, map(_named, values))
        case "mapping" | "collection" if kind in (*_MAPPINGS, list, set):
            return (kind() for _ in range(size))
        case "instance":
            return _blanks(kind, size)
    raise UnpackableError(f"{batch.form} is no form")


def _blanks(kind: type, size: int) -> list[object]:
    _require_plain(kind)
    return list(map(object.__new__, repeat(kind, size)))


def _array(source: BinaryIO, dtype: str, shape: list[int], is_writeable: bool, use: str) -> object:
    content = bytearray(source.read(np.dtype(dtype).itemsize * int(np.prod(shape))))
    array = np.frombuffer(content, dtype).reshape(shape)  # It refuses to make an array of objects.
    array.flags.writeable = is_writeable
    return array.data if use == "view" else array if use == "array" else array[()]


def _rows(children: list[Any], sizes: Numbers) -> Iterator[list[Any]]:
    ends = np.cumsum(sizes).tolist()
    return map(children.__getitem__, map(slice, [0, *ends], ends))


def _fill(batch: _Batch, blanks: list[Any], children: list[Any]) -> None:
    if batch.form == "instance":
        for place, name in enumerate(names := batch.values):
            deque(map(object.__setattr__, blanks, repeat(name), children[place :: len(names)]), 0)
    elif batch.form == "collection":
        deque(map(list.extend if batch.kind is list else set.update, blanks, _rows(children, batch.sizes)), 0)
    elif batch.kind in _MAPPINGS:
        update = dict.update if batch.kind is Counter else batch.kind.update
        for blank, row in zip(blanks, _rows(children, batch.sizes), strict=True):
            update(blank, zip(row, row[len(row) // 2 :], strict=False))
    else:
        raise UnpackableError(f"the form {batch.form} has no parts")


def _make_hashed(waiting: list[_Batch], objects: NDArray[np.object_], is_made: NDArray[np.bool_]) -> None:
    while waiting:
        before, later = np.count_nonzero(is_made), []
        for batch in waiting:
            missing = np.concatenate(([0], np.cumsum(~is_made[batch.children])))
            ends = np.cumsum(batch.sizes)
            is_ready = missing[ends] == missing[ends - batch.sizes]
            ready = _part(batch, is_ready)
            objects[ready.own] = _as_array(_hashed(ready, objects[ready.children].tolist()), len(ready.own))
            is_made[ready.own] = True
            if not is_ready.all():
                later.append(_part(batch, ~is_ready))
        if np.count_nonzero(is_made) == before:
            raise UnpackableError("some values are made of each other")
        waiting = later


def _part(batch: _Batch, chosen: NDArray[np.bool_]) -> _Batch:
    children = batch.children[np.repeat(chosen, batch.sizes)]
    return _Batch(batch.form, batch.kind, batch.values, batch.own[chosen], batch.sizes[chosen], children)


def _hashed(batch: _Batch, children: list[Any]) -> Iterable[object]:
    kind, rows = batch.kind, _rows(children, batch.sizes)
    if batch.form == "instance":
        _fill(batch, blanks := _blanks(kind, len(batch.own)), children)
        return blanks
    if kind in (range, slice, MethodType):
        return starmap(kind, rows)
    if kind is _CACHED:
        return (lru_cache(most)(function) for function, most in rows if most is None or type(most) is int)
    return map(frozenset, rows) if kind is frozenset else map(tuple.__new__, repeat(kind), rows)
