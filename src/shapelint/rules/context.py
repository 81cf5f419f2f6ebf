"""What a shape function sees of its node, and the checks that it makes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NoReturn, TypeAlias

from shapelint.diagnostics import Code, Diagnostic, Runtime, Stage, run_error, warning
from shapelint.registry import REQUIRED
from shapelint.rules.binding import PER_NODE, BoundOp
from shapelint.rules.constraint import Constraint, Strength
from shapelint.rules.effects import Effects, Reach
from shapelint.types.conditions import MAYBE, Condition, Truth, broadcastable, eq, ge
from shapelint.types.dims import UNKNOWN, Dim, broadcast
from shapelint.types.shape import MAX_RANK, UNKNOWN_SHAPE, Shape, simpler
from shapelint.types.symbols import SymbolKind
from shapelint.types.tensor import MAX_VALUE_SIZE, Element, Handle, TensorType, Value

Key: TypeAlias = str | int
"""An input's name in the op's declaration, or its position among the node's inputs."""

_DIFFER = "{} differ: {} against {}"
_DO_NOT_BROADCAST = "{} {} and {} do not broadcast: {} against {}"


class RuleFailure(Exception):
    """Ends a shape function that has found its node to be faulty."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


class InferenceContext:
    """The argument of a shape function.

    Its checks have three results. What provably holds is passed over; what provably fails ends the shape function
    with an error; anything else becomes a *constraint* on the graph's input sizes. Messages are templates for
    ``str.format``, filled in only on failure.
    """

    __slots__ = ("arguments", "constraints", "diagnostics", "effects", "op")

    def __init__(self, op: BoundOp, arguments: tuple[TensorType, ...], effects: Effects) -> None:
        self.op = op
        self.arguments = arguments
        """The types of all the inputs, in order."""
        self.effects = effects
        """The way to everything beyond this node: functions, resources and new names."""
        self.constraints: tuple[Constraint, ...] = ()
        self.diagnostics: tuple[Diagnostic, ...] = ()

    # Attrs

    def attr(self, name: str, default: Any = REQUIRED) -> Any:
        """An attr's value. ``default`` serves a function shared by ops of which only some declare the attr."""
        value = self.op.attrs[name] if default is REQUIRED else self.op.attrs.get(name, default)
        return self.effects.node_attr(name) if value is PER_NODE else value

    def attr_list(self, name: str, length: int) -> tuple[Any, ...]:
        """A list attr, which must have ``length`` elements."""
        items: tuple[Any, ...] = self.op.attrs[name]
        if len(items) != length:
            self.fail("attr '{}' must have {} elements, but has {}", name, length, len(items), code=Code.INVALID_ATTR)
        return items

    # Inputs

    def has_input(self, name: str) -> bool:
        return self.op.inputs is not None and name in self.op.inputs.spans

    def ports(self, name: str) -> range:
        """The positions of the tensors of a list input."""
        assert self.op.inputs is not None
        return range(*self.op.inputs.spans[name])

    def label(self, key: Key) -> str:
        """An input's name, for a message."""
        assert self.op.inputs is not None
        return key if isinstance(key, str) else self.op.inputs.name(key % len(self.arguments))

    def tensor(self, key: Key) -> TensorType:
        return self.arguments[self.op.inputs.spans[key][0] if isinstance(key, str) else key]  # type: ignore[union-attr]

    def tensors(self, name: str) -> tuple[TensorType, ...]:
        ports = self.ports(name)
        return self.arguments[ports.start : ports.stop]

    def input(self, key: Key, rank: int | None = None, *, min_rank: int = 0, max_rank: int = MAX_RANK) -> Shape:
        """An input's shape. With ``rank`` the result always has that rank; with bounds alone it may have none."""
        shape = self.tensor(key).shape
        if shape is UNKNOWN_SHAPE:
            return Shape.unknown(rank)
        if rank is not None:
            min_rank = max_rank = rank
        if not min_rank <= len(shape) <= max_rank:
            self.ranked(shape, f"input '{self.label(key)}'", min_rank=min_rank, max_rank=max_rank)
        return shape

    def inputs(self, name: str, rank: int | None = None, *, min_rank: int = 0) -> list[Shape]:
        """The shapes of a list input."""
        return [self.input(port, rank, min_rank=min_rank) for port in self.ports(name)]

    def scalars(self, *keys: Key) -> None:
        """Check that each of these inputs has rank 0."""
        for key in keys:
            self.input(key, 0)

    @property
    def output_count(self) -> int:
        assert self.op.outputs is not None
        return len(self.op.outputs.dtypes)

    # The content of inputs

    def value(self, key: Key) -> Value | None:
        """An input's elements, if their number is known and small. Any of them may be symbolic or `UNKNOWN`."""
        tensor = self.tensor(key)
        if tensor.value is None and isinstance(count := tensor.shape.size, int) and count <= MAX_VALUE_SIZE:
            return (UNKNOWN,) * count
        return tensor.value

    def element(self, key: Key) -> Element:
        """The only element of an input, or `UNKNOWN`. This checks no rank."""
        value = self.tensor(key).value
        return value[0] if value is not None and len(value) == 1 else UNKNOWN

    def scalar(self, key: Key) -> Element:
        """The element of an input that must have rank 0, or `UNKNOWN`."""
        self.input(key, 0)
        return self.element(key)

    def constant(self, key: Key) -> int | None:
        """The only element of an integer input, if it is a known number. This checks no rank."""
        element = self.element(key)
        return element if isinstance(element, int) else None

    def constants(self, key: Key) -> tuple[int, ...] | None:
        """The elements of an integer input, if all are known numbers. This checks no rank."""
        value = self.value(key)
        return value if value is not None and all(isinstance(element, int) for element in value) else None

    def shape_from(self, key: Key, *, min_rank: int = 1) -> Shape:
        """The shape that a vector of sizes spells. With ``min_rank=0``, a scalar counts as a vector of one."""
        self.input(key, min_rank=min_rank, max_rank=1)
        sizes = self.value(key)
        if sizes is None or len(sizes) > MAX_RANK:
            return UNKNOWN_SHAPE
        for size in sizes:
            if (is_size := ge(size, 0)) is not True:
                self.require(is_size, "input '{}' holds the negative size {}", self.label(key), size)
        return Shape.of(sizes)

    # Checks

    def fail(self, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT, hint: str = "") -> NoReturn:
        """Report that the node fails whenever it runs."""
        raise RuleFailure(run_error(code, message.format(*args), hint=hint))

    def warn(self, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT, hint: str = "") -> None:
        """Report something that is likely a mistake, and carry on."""
        self.diagnostics += (warning(code, message.format(*args), hint=hint),)

    def error(self, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT, hint: str = "") -> None:
        """Report an error that casts no doubt on the outputs' shapes, and carry on."""
        self.diagnostics += (run_error(code, message.format(*args), hint=hint),)

    def error_unless(
        self, runtime: Runtime, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT, hint: str = ""
    ) -> None:
        """Report something that the CPU's kernel refuses and ``runtime`` lets pass, and carry on."""
        self.diagnostics += (run_error(code, message.format(*args), hint=hint, accepted_by=runtime),)

    def import_error(self, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT) -> None:
        """Report something that the kernel lets pass and the importer refuses if it can see it, and carry on."""
        self.diagnostics += (run_error(code, message.format(*args), stage=Stage.IMPORT_IF_VISIBLE),)

    def require(self, truth: Truth, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT) -> None:
        """Check something without which the node fails."""
        if truth is not True and not self.constrain(truth, message, *args):
            self.fail(message, *args, code=code)

    def constrain(self, truth: Truth, message: str = "", *args: object, accepted_by: Runtime | None = None) -> bool:
        """Record a constraint, and say whether it can hold at all. The caller must report an error if it cannot."""
        if isinstance(truth, Condition) and (truth is not MAYBE or self.effects.is_proving):
            self.constraints += (Constraint(truth, Strength.NECESSARY, message, args, accepted_by),)
        return truth is not False

    def constrain_softly(self, truth: Truth, message: str = "", *args: object) -> None:
        """Record a constraint without which some kernels fail, and the others give nothing of use."""
        if isinstance(truth, Condition) and (truth is not MAYBE or self.effects.is_proving):
            self.constraints += (Constraint(truth, Strength.SOFT, message, args),)

    def ranked(
        self, shape: Shape, what: str, rank: int | None = None, *, min_rank: int = 0, max_rank: int = MAX_RANK
    ) -> Shape:
        """``shape``, checked as `input` checks an input's. ``what`` is a singular noun phrase."""
        if shape is UNKNOWN_SHAPE:
            return Shape.unknown(rank)
        low, high = (min_rank, max_rank) if rank is None else (rank, rank)
        if not low <= len(shape) <= high:
            wanted = f"{low}" if low == high else f"{low} or more" if len(shape) < low else f"{high} or less"
            self.fail("{} must have rank {}, but has shape {}", what, wanted, shape, code=Code.RANK_MISMATCH)
        return shape

    def same(self, a: Dim, b: Dim, what: str) -> Dim:
        """Check that two sizes are equal, and give the better known. ``what`` is a plural noun phrase."""
        if a == b:
            return a
        if not self.constrain(eq(a, b), _DIFFER, what, a, b):
            self._mismatch(_DIFFER.format(what, a, b), a, b)
        return simpler(a, b)

    def merge(self, a: Shape, b: Shape, what: str) -> Shape:
        """Check that two shapes are equal, and give what they say together. ``what`` is a plural noun phrase.

        An unknown dim stands for any size. In a proof, each input's own dims all have names.
        """
        if a is UNKNOWN_SHAPE or b is UNKNOWN_SHAPE or a == b:
            return b if a is UNKNOWN_SHAPE else a
        if len(a) != len(b):
            self.fail("{} differ in rank: {} against {}", what, a, b, code=Code.RANK_MISMATCH)
        for x, y in zip(a, b):
            if x is not UNKNOWN and y is not UNKNOWN and not self.constrain(eq(x, y), _DIFFER, what, a, b):
                self._mismatch(_DIFFER.format(what, a, b), x, y)
        return Shape.of(map(simpler, a, b))

    def merge_all(self, shapes: Sequence[Shape], what: str) -> Shape:
        merged = UNKNOWN_SHAPE
        for shape in shapes:
            merged = self.merge(merged, shape, what)
        return merged

    def broadcast(self, a: Shape, b: Shape, what: str = "shapes") -> Shape:
        """Check that two shapes broadcast together, and give the result."""
        if a is UNKNOWN_SHAPE or b is UNKNOWN_SHAPE:
            return UNKNOWN_SHAPE
        if a == b or not b:
            return a
        if not a:
            return b
        dims = []
        for x, y in zip_longest(tuple(a)[::-1], tuple(b)[::-1], fillvalue=1):
            if x != 1 and y != 1 and not self.constrain(broadcastable(x, y), _DO_NOT_BROADCAST, what, a, b, x, y):
                self._mismatch(_DO_NOT_BROADCAST.format(what, a, b, x, y), x, y)
            dims.append(broadcast(x, y))
        return Shape.of(dims[::-1])

    def axis(self, axis: int, rank: int | None, what: str = "axis") -> int:
        """Check an axis that may count from the end, and count it from the start. At unknown rank it is unchanged."""
        if rank is None:
            return axis
        if not -rank <= axis < rank:
            self.fail("{} is {}, which is out of range for rank {}", what, axis, rank)
        return axis % rank

    def _mismatch(self, message: str, *sizes: Dim) -> NoReturn:
        raise RuleFailure(run_error(Code.SHAPE_MISMATCH, message, sizes=sizes))

    # Proofs. These matter only to a contract, and cost nothing otherwise.

    def assume(self, truth: Truth, message: str, *args: object) -> None:
        """Make ``truth`` a condition of the contract. Where the data decides it, it must be proved instead."""
        if truth is not True and self.effects.is_proving:
            self.constraints += (Constraint(truth, Strength.SUFFICIENT, message, args),)

    def may_assume(self, truth: Truth, message: str, *args: object) -> bool:
        """Whether the rest of the rule may count on ``truth``, because a request can be made to see to it."""
        if not isinstance(truth, Condition) or truth is MAYBE or not self.effects.is_proving:
            return truth is True
        if is_about_inputs := all(name.kind is SymbolKind.INPUT for name in truth.symbols):
            self.assume(truth, message, *args)
        return is_about_inputs

    def prove(self, truth: Truth, message: str, *args: object) -> None:
        """Leave the node unproved unless ``truth`` follows from the contract."""
        if truth is not True and self.effects.is_proving:
            self.constraints += (Constraint(truth, Strength.GOAL, message, args),)

    def cannot_prove(self, reason: str, *args: object) -> None:
        self.prove(MAYBE, reason, *args)

    def prove_known_shapes(self) -> None:
        """Leave the node unproved if an input's shape is not fully known, so that the rule may have skipped a check."""
        for port, tensor in enumerate(self.arguments):
            if tensor.shape.rank is None or UNKNOWN in tensor.shape:
                self.cannot_prove("the shape of input '{}' is not known", self.label(port))
                return

    # Results

    def fresh(self, least: Dim = 0, most: Dim = UNKNOWN) -> Dim:
        """A new size that depends on the data. Use the one result in every output that shares that size.

        A contract can make use of its bounds.
        """
        return self.effects.fresh(least, most)

    # Functions and resources, for custom ops

    def call(self, attr: str, arguments: Sequence[TensorType], *, certain: bool = True) -> tuple[TensorType, ...]:
        """The results of the function in an attr. Unless the call is ``certain``, faults in its body are warnings."""
        return self.effects.call(self.attr(attr), arguments, Reach.ALWAYS if certain else Reach.MAYBE)

    def resource(self, kind: str, parts: Sequence[TensorType] = ()) -> Handle:
        """A handle to the resource that this node makes, which is declared to hold ``parts``."""
        shared_name = self.attr("shared_name", "")
        identity = self.effects.resource(shared_name and f"{self.attr('container', '')}/{shared_name}")
        return Handle(kind, tuple(parts), resources=identity)

    def store(self, key: Key, kind: str, parts: Sequence[TensorType]) -> None:
        """Record that the node puts ``parts`` in the resource of an input."""
        handle = self._resource_in(key, kind)
        if kind == "variable" and any(held.shape.merge(part.shape) is None for held, part in zip(handle.parts, parts)):
            self.effects.track_variables()
        self.effects.write(handle, Handle(kind, tuple(TensorType(part.dtype, part.shape) for part in parts)))

    def load(self, key: Key, kind: str) -> tuple[TensorType, ...] | None:
        """The types in the resource of an input, from its declaration and from all that any node stores in it."""
        handle = self._resource_in(key, kind)
        stored = self.effects.read(handle)
        if kind == "variable" or stored is None or not stored.parts:  # a variable's handle already covers its writes
            return handle.parts or None
        if len(handle.parts) != len(stored.parts):
            return stored.parts
        return tuple(part.merge(declared) or part for part, declared in zip(stored.parts, handle.parts))

    def _resource_in(self, key: Key, kind: str) -> Handle:
        handle = self.tensor(key).handle or Handle(kind)
        if handle.kind != kind:
            message = "input '{}' must be a handle of kind '{}', but is of kind '{}'"
            self.fail(message, self.label(key), kind, handle.kind, code=Code.HANDLE_MISMATCH)
        return handle
