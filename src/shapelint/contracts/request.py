"""The types of an entry point's inputs, in the names of its contract."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping

from shapelint.checks import CheckContext
from shapelint.checks.recorded import feed_limit
from shapelint.contracts.entry_points import GRAPH, EntryPoint
from shapelint.contracts.ties import Tie, ties_in, ties_in_wide_broadcasts, ties_of_reshaped_inputs
from shapelint.refiner import Feed, Inference, Port, SymbolTable
from shapelint.types import (
    UNKNOWN,
    Attained,
    Condition,
    Dim,
    DType,
    Expr,
    Shape,
    Symbol,
    SymbolKind,
    TensorType,
    Truth,
    ValueRange,
    substitute,
    symbol,
)
from shapelint.types.dims import Substitution
from shapelint.types.fed import Fed, FedSource, FedValues

BATCH = "batch"
_MAX_COLUMNS = 1024


class Request:
    """The inputs' types. Each size starts with its own name, and sizes are tied as conditions relate them."""

    def __init__(self, context: CheckContext, entry: EntryPoint, masks: Collection[str] = ()) -> None:
        """The inputs among ``masks`` hold nothing but 0 and 1."""
        inference = context.inference
        self.masks = masks
        self._entry = entry
        self._given_names = inference.given_sizes
        self._declared = {label: _feedable(inference, port) for label, port in entry.inputs.items()}
        self._promised = inference.promised_shapes
        self._own: dict[str, Dim] = {name: _size(name) for name in self._given_names}
        """The name in the contract, before any tie, of each size of the general walk."""
        self._ties: dict[Symbol, Dim] = {}
        names = SymbolTable()
        names.reserve(self._given_names)
        self._shapes = {label: self._named(label, names) for label in entry.inputs}

    def _named(self, label: str, names: SymbolTable) -> Shape:
        port, shape = self._entry.inputs[label], self._declared[label].shape
        promised = self._promised.get(port, shape)
        if shape.rank is None:
            shape = promised
        if shape.rank is None:
            return shape
        stem = label.removesuffix(":0") if self._entry.key == GRAPH else label
        dims = []
        for axis, dim in enumerate(shape):
            if isinstance(dim, int) or (dim is not UNKNOWN and dim.symbols <= self._given_names):
                dims.append(substitute(dim, self._own))
                continue
            fixed = promised[axis] if promised.rank == shape.rank else UNKNOWN
            own = fixed if isinstance(fixed, int) else _size(str(names.input_size(stem, axis)))
            dims.append(self._own.setdefault(str(dim), own) if _name_of(dim) else own)
        return Shape.of(dims)

    @property
    def renaming(self) -> dict[str, Dim]:
        """From the sizes of the general view to those of the contract."""
        return {name: self._tied(dim) for name, dim in self._own.items()}

    def shape(self, label: str) -> Shape:
        shape = self._shapes[label]
        return shape if shape.rank is None else Shape.of(map(self._tied, shape))

    def type(self, label: str) -> TensorType:
        return TensorType(self._declared[label].dtype, self.shape(label))

    def feeds(self, limited: Substitution, values: FedValues) -> tuple[Feed, ...]:
        """The inputs for a walk, with ``limited`` in the place of some sizes."""
        return tuple(
            Feed(*port, type=self._fed_type(label, values).substitute(limited))
            for label, port in self._entry.inputs.items()
        )

    def _fed_type(self, label: str, values: FedValues) -> TensorType:
        """An input's type, with symbols for its least and greatest element. The walk's obligations then limit those."""
        tensor = self.type(label)._replace(handle=self._declared[label].handle)
        if tensor.dtype is None or not (takes_a_range(tensor.dtype) or tensor.dtype.kind in ("float", "string")):
            return tensor
        if label in self.masks:
            return tensor._replace(range=ValueRange.between(0, 1, Attained.SOMETIMES))
        if tensor.dtype.is_integer and tensor.shape.static is not None and tensor.shape.size == 1:
            return tensor._replace(value=(symbol(self.ends(label)[0]),))
        return tensor._replace(range=Fed(values, FedSource(label), tensor.dtype, columns=_columns_of(tensor.shape)))

    def ends(self, label: str) -> tuple[Symbol, Symbol]:
        """The symbols for the least and the greatest element of an integer input. They are one if it has only one."""
        dtype, shape = self.type(label)[:2]
        least = 0 if dtype and dtype.kind == "uint" else -math.inf
        names = (
            [f"value({label})"] * 2 if shape.size == 1 and takes_a_range(dtype) else [f"min({label})", f"max({label})"]
        )
        return Symbol(names[0], SymbolKind.VALUE, least), Symbol(names[1], SymbolKind.VALUE, least)

    # Tying

    def tie_general(self, conditions: Iterable[Condition]) -> None:
        """`tie`, for conditions in the names of the general view."""
        own = [each for each in conditions if each.symbols <= self._own.keys()]
        self.tie_wide_broadcasts(own, self._own)
        renaming = self.renaming
        self.tie(each.substitute(renaming) for each in own)

    def tie_wide_broadcasts(self, conditions: Iterable[Condition], names: Substitution) -> bool:
        """Tie only the sizes in wide broadcasts. Doing this first makes ``conditions`` small enough to simplify.

        ``names`` leads from their sizes to those of the contract.
        """
        count = len(self._ties)
        self._join((substitute(a, names), substitute(b, names)) for a, b in ties_in_wide_broadcasts(conditions))
        if len(self._ties) == count:
            return False
        self._name_the_batch()
        return True

    def tie(self, conditions: Iterable[Truth]) -> bool:
        """Give one name to the sizes that ``conditions`` equate or broadcast together. False if there are none."""
        waiting = [each for each in conditions if isinstance(each, Condition)]
        count = len(self._ties)
        while True:
            before = len(self._ties)
            waiting = [each for each in dict.fromkeys(map(self._with_ties, waiting)) if isinstance(each, Condition)]
            for condition in waiting:
                if isinstance(tied := self._with_ties(condition), Condition):
                    self._join(ties_in(tied))
            if len(self._ties) == before:
                self._join(ties_of_reshaped_inputs(waiting, map(self.shape, self._shapes)))
            if len(self._ties) == before:
                break
        self._name_the_batch()
        return len(self._ties) > count

    def _join(self, ties: Iterable[Tie]) -> None:
        for tie in ties:
            kept, dropped = sorted(map(self._tied, tie), key=self._preference)
            name = _name_of(dropped)
            if name and name not in self._given_names and kept not in (0, dropped):
                self._ties[name] = kept

    def _preference(self, dim: Dim) -> tuple[bool, bool, bool, int, str]:
        """The sort key for which name a tie keeps: a number, a user's name, ``batch``, and then the shortest."""
        text = str(dim)
        return isinstance(dim, Expr), text not in self._given_names, text != BATCH, len(text), text

    def _name_the_batch(self) -> None:
        leading = {self.shape(label)[0] for label, shape in self._shapes.items() if shape.rank}
        name = _name_of(leading.pop()) if len(leading) == 1 else None
        if name and name != BATCH and self._given_names.isdisjoint([name, BATCH]):
            self._ties[name] = _size(BATCH)

    def _tied(self, dim: Dim) -> Dim:
        while (further := substitute(dim, self._ties)) is not dim:
            dim = further
        return dim

    def _with_ties(self, truth: Truth) -> Truth:
        if isinstance(truth, bool) or self._ties.keys().isdisjoint(truth.symbols):
            return truth
        return truth.substitute({name: self._tied(self._ties[name]) for name in truth.symbols if name in self._ties})


def _feedable(inference: Inference, port: Port) -> TensorType:
    """An input's type, narrowed to what a session lets a client feed to it."""
    tensor = inference.main.tensor(port)
    narrowed = tensor.shape.merge(feed_limit(inference, port))
    return tensor if narrowed is None else tensor._replace(shape=narrowed)


def _columns_of(shape: Shape) -> range | None:
    """The positions along the last axis, if they are few enough for each to have a range."""
    width = shape[-1] if (shape.rank or 0) > 1 else UNKNOWN
    return range(width) if isinstance(width, int) and 1 < width <= _MAX_COLUMNS else None


def takes_a_range(dtype: DType | None) -> bool:
    """Whether an integer input can get a range. Narrower ones are usually pixels or samples, bounded by their dtype."""
    return dtype is not None and dtype.is_integer and dtype.bits >= 32


def limited_sizes(limits: Mapping[Symbol, tuple[float, float]]) -> dict[Symbol, Dim]:
    """Symbols of the same names that know their bounds, so that shape functions can count on those."""
    return {name: symbol(Symbol(name, name.kind, *ends)) for name, ends in limits.items()}


def _size(name: str) -> Dim:
    return symbol(Symbol(name, SymbolKind.INPUT, least=1))


def _name_of(dim: Dim) -> Symbol | None:
    return dim.name if isinstance(dim, Expr) else None
