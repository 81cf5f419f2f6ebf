"""A case as a graph that takes requests: which inputs are constants, and which sizes are open."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from shapelint import DType
from tools.differential.cases import Array, Blur, Case, Sight, build, can_be_constant, offset, with_defaults

Request = dict[str, Array]
"""By the name of a tensor. Elements repeat to fill their shape."""

_MAX_SIZES_SPELT = 6
_MAX_ELEMENTS_SHOWN = 8


class Style(NamedTuple):
    open_sizes: float
    """The chance that a size is left open."""
    integers: tuple[Sight, ...]
    others: tuple[Sight, ...]


STYLES = (
    Style(0, (Sight.CONSTANT,), (Sight.FED,)),
    Style(1, (Sight.CONSTANT, Sight.CONSTANT, Sight.FED), (Sight.FED,)),
    Style(0, (Sight.CONSTANT, Sight.FED, Sight.FED, Sight.CLIPPED), (Sight.CONSTANT, Sight.FED)),
    Style(0.5, (Sight.CONSTANT, Sight.FED, Sight.CLIPPED, Sight.SYMBOLIC_VALUE), (Sight.CONSTANT, Sight.FED)),
    Style(0, (Sight.CONSTANT,), (Sight.CONSTANT,)),
)


class View:
    def __init__(self, case: Case, blurs: list[Blur]) -> None:
        self.case = case
        self.blurs = blurs
        self.graph, _ = build(case, blurs)
        self._fed = dict(zip(self._ports_fed(), self._tensors("Placeholder"), strict=True))
        held = [array for array, dtype in zip(case.inputs, case.dtypes) if dtype.is_ref]
        self.variables: Request = dict(zip(self._tensors("VarHandleOp", "VariableV2"), held))

    @staticmethod
    def of(case: Case, style: Style, random: Random) -> "View":
        return View(case, [_blur(array, dtype, style, random) for array, dtype in zip(case.inputs, case.dtypes)])

    def _ports_fed(self) -> list[int]:
        return [port for port, blur in enumerate(self.blurs) if blur.sight is not Sight.CONSTANT]

    def _tensors(self, *ops: str) -> list[str]:
        return [f"{node.name}:0" for node in self.graph.nodes if node.op in ops]

    @property
    def typical(self) -> Request:
        """The request that gives the node the case's own inputs."""
        request = {}
        for port, name in self._fed.items():
            array = self.case.inputs[port]
            request[name] = Array(_spelt(array), (0,)) if self.blurs[port].sight is Sight.SYMBOLIC_VALUE else array
        return request

    def as_case(self, request: Request) -> Case:
        """The inputs that the node gets from a request."""
        inputs = list(self.case.inputs)
        for port, name in self._fed.items():
            own, sent = inputs[port], request[name]
            if self.blurs[port].sight is Sight.SYMBOLIC_VALUE:
                sent = Array(own.shape, tuple(size - offset(own) for size in sent.shape))
            elif self.blurs[port].sight is Sight.CLIPPED:
                least, most = min(own.elements), max(own.elements)
                sent = Array(sent.shape, tuple(min(max(element, least), most) for element in sent.elements))
            inputs[port] = sent
        return self.case._replace(inputs=tuple(inputs))

    def describe(self, request: Request) -> str:
        case, defaults = self.as_case(request), with_defaults(self.case.op, {})
        typed_by_inputs = {arg.type_attr or arg.type_list_attr for arg in case.op.inputs}
        attrs = [
            f"{name}={value!r}"
            for name, value in case.attrs.items()
            if name not in typed_by_inputs and (name not in defaults or value != defaults[name])
        ]
        return " ".join([f"{case.op.name}({'; '.join(self._described_inputs(case))})", *attrs])

    def _described_inputs(self, case: Case) -> Iterator[str]:
        for own, array, dtype, blur in zip(self.case.inputs, case.inputs, case.dtypes, self.blurs):
            actual = f"{list(array.shape)}{_described_elements(array)}"
            dims = ", ".join("?" if dim is None else str(dim) for dim in blur.dims or ())
            if blur.sight is Sight.CONSTANT:
                yield f"{dtype}{actual}"
            elif blur.sight is Sight.SYMBOLIC_VALUE:
                yield f"{dtype} from sizes [{dims}] <- {actual}"
            elif blur.sight is Sight.CLIPPED:
                yield f"{dtype}[{dims}] clipped to {min(own.elements)}..{max(own.elements)} <- {actual}"
            else:
                yield f"{dtype}[{dims}] <- {actual}"


def _blur(array: Array, dtype: DType, style: Style, random: Random) -> Blur:
    if dtype.is_ref:
        return Blur(Sight.CONSTANT)
    sight = random.choice(style.integers if dtype.is_integer else style.others)
    if sight is Sight.SYMBOLIC_VALUE and not _can_be_spelt(array, dtype):
        sight = Sight.CONSTANT
    if not can_be_constant(array, dtype) or (sight is Sight.CLIPPED and not array.elements):
        sight = Sight.FED
    sizes = _spelt(array) if sight is Sight.SYMBOLIC_VALUE else array.shape
    # An open size is at least 1, so an empty axis stays fixed.
    return Blur(sight, tuple(None if size and random.random() < style.open_sizes else size for size in sizes))


def _spelt(array: Array) -> tuple[int, ...]:
    """The shape from which a graph computes these elements."""
    return tuple(element + offset(array) for element in array.elements)


def _can_be_spelt(array: Array, dtype: DType) -> bool:
    is_short = 0 < len(array.elements) <= _MAX_SIZES_SPELT
    return dtype.name in ("int32", "int64") and is_short and all(abs(element) < 10 for element in array.elements)


def _described_elements(array: Array) -> str:
    elements = array.elements[: math.prod(array.shape)]
    shown = [f"{each:g}" if isinstance(each, float) else repr(each)[:24] for each in elements]
    if len(set(shown)) == 1:
        shown = shown[:1]
    if len(shown) > _MAX_ELEMENTS_SHOWN:
        shown = [*shown[:3], "..."]
    return f"={{{', '.join(shown)}}}" if shown else ""
