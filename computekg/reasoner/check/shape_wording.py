"""A user's SHACL shapes in words, for results that have no message of their own."""

from collections.abc import Callable

from computekg.rdf.terms import RDF, SH, local_name
from computekg.rdf.triples import Graph, Term, is_blank

# Shapes and lists can refer to themselves.
_DEEPEST = 4
_DEMANDS = {
    "closed": "the shape is closed, and does not list this property",
    "SPARQL": "its SPARQL constraint",
}
_NO_CONSTRAINTS = frozenset(SH[name] for name in ("path", "name", "description", "message", "severity", "order"))
_PATHS = {SH.inversePath: "^{}", SH.zeroOrMorePath: "{}*", SH.oneOrMorePath: "{}+", SH.zeroOrOnePath: "{}?"}


class ShapeWording:
    def __init__(self, shapes: Graph, name: Callable[[Term], str]) -> None:
        self._shapes, self._name = shapes, name

    def demand(self, shape: str, component: str) -> str:
        """As `minCount 1.`"""
        word = local_name(component).removesuffix("ConstraintComponent")
        word = word if word.isupper() else word[:1].lower() + word[1:]
        if parameters := self._shapes.objects(component, SH.parameter):
            keys = sorted(str(key) for each in parameters for key in self._shapes.objects(str(each), SH.path))
        elif word.startswith("qualified"):
            keys = [SH[word], SH.qualifiedValueShape]
        else:
            keys = [] if word in _DEMANDS else [SH[word]]
        return (self._constraints(shape, keys, _DEEPEST) or _DEMANDS.get(word, word)) + "."

    def path(self, shape: str, depth: int = _DEEPEST) -> str:
        """As in SPARQL. Empty for a node shape."""
        path = self._shapes.value(shape, SH.path)
        return self._path(path, depth, "{}") if isinstance(path, str) else ""

    def _path(self, path: Term, depth: int, group: str = "({})") -> str:
        if not isinstance(path, str) or not depth:
            return "…"
        if not is_blank(path):
            return local_name(path)
        for predicate, form in _PATHS.items():
            if inner := self._shapes.value(path, predicate):
                return form.format(self._path(inner, depth - 1))
        choices = self._shapes.value(path, SH.alternativePath)
        steps = (self._path(step, depth - 1) for step in self._items(choices or path))
        return group.format(("|" if choices else "/").join(steps))

    def _constraints(self, shape: str, keys: list[str], depth: int) -> str:
        return ", ".join(
            f"{local_name(key)} {', '.join(self._value(item, depth) for item in self._items(value))}"
            for key in keys
            for value in sorted(self._shapes.objects(shape, key), key=lambda value: self._value(value, depth))
        )

    def _value(self, value: Term, depth: int) -> str:
        if not (isinstance(value, str) and is_blank(value)):
            return self._name(value)
        if not depth:
            return "[…]"
        keys = sorted(key for key in self._shapes.by_predicate.keys() - _NO_CONSTRAINTS if key.startswith(SH.base))
        return f"[{' '.join(filter(None, (self.path(value, depth), self._constraints(value, keys, depth - 1))))}]"

    def _items(self, value: Term) -> list[Term]:
        """The members of a list, or else the value alone."""
        items: dict[Term, Term] = {}
        while isinstance(value, str) and value not in items and (first := self._shapes.value(value, RDF.first)):
            items[value] = first
            value = self._shapes.value(value, RDF.rest) or RDF.nil
        return list(items.values()) or [value]
