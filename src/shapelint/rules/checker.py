"""The checks that a rule makes of its node, and what they leave to be proved."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import NoReturn

from shapelint.diagnostics import Code, Diagnostic, Restriction, Stage, run_error, warning
from shapelint.rules.binding import BoundOp
from shapelint.rules.constraint import Ceiling, Concern, Constraint, Strength
from shapelint.rules.effects import Effects
from shapelint.types.conditions import MAYBE, Condition, Truth, broadcastable, eq
from shapelint.types.dims import UNKNOWN, Dim, broadcast
from shapelint.types.shape import MAX_RANK, UNKNOWN_SHAPE, Shape, simpler
from shapelint.types.symbols import SymbolKind
from shapelint.types.tensor import TensorType

_DIFFER = "{} differ: {} against {}"
_DO_NOT_BROADCAST = "{} {} and {} do not broadcast: {} against {}"


class RuleFailure(Exception):
    """Ends a shape function that has found its node to be faulty."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


class Checker:
    """A check has three results.

    What provably holds is passed over; what provably fails ends the rule with an error; anything else becomes a
    *constraint* on the graph's input sizes. Messages are templates for ``str.format``, filled in only on failure.
    """

    __slots__ = ("arguments", "constraints", "diagnostics", "effects", "op", "unanswered")

    def __init__(self, op: BoundOp, arguments: tuple[TensorType, ...], effects: Effects) -> None:
        self.op = op
        self.arguments = arguments
        """The types of all the inputs, in order."""
        self.effects = effects
        """The way to everything beyond this node: functions, resources and new names."""
        self.constraints: tuple[Constraint, ...] = ()
        self.diagnostics: tuple[Diagnostic, ...] = ()
        self.unanswered: tuple[tuple[Concern, int], ...] = ()
        """In a proof, what a rule has asked of an input and not been told, each with the input's position."""

    def fail(self, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT, hint: str = "") -> NoReturn:
        """Report that the node fails whenever it runs."""
        raise RuleFailure(run_error(code, message.format(*args), hint=hint))

    def warn(self, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT, hint: str = "") -> None:
        """Report something that is likely a mistake, and carry on."""
        self.diagnostics += (warning(code, message.format(*args), hint=hint),)

    def error(self, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT, hint: str = "") -> None:
        """Report an error that casts no doubt on the outputs' shapes, and carry on."""
        self.diagnostics += (run_error(code, message.format(*args), hint=hint),)

    def error_under(
        self, restriction: Restriction, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT, hint: str = ""
    ) -> None:
        """Report something that only the targets with ``restriction`` refuse, and carry on."""
        self.diagnostics += (run_error(code, message.format(*args), hint=hint, restriction=restriction),)

    def import_error(self, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT) -> None:
        """Report something that the kernel lets pass and the importer refuses if it can see it, and carry on."""
        self.diagnostics += (run_error(code, message.format(*args), stage=Stage.IMPORT_IF_VISIBLE),)

    def require(self, truth: Truth, message: str, *args: object, code: Code = Code.INVALID_ARGUMENT) -> None:
        """Check something without which the node fails."""
        if truth is not True and not self.constrain(truth, message, *args):
            self.fail(message, *args, code=code)

    def constrain(self, truth: Truth, message: str = "", *args: object, restriction: Restriction | None = None) -> bool:
        """Record a constraint, and say whether it can hold at all. The caller must report an error if it cannot."""
        if isinstance(truth, Condition) and (truth is not MAYBE or self.effects.is_proving):
            self.constraints += (Constraint(truth, Strength.NECESSARY, message, args, restriction),)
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

    def assume(self, truth: Truth, message: str, *args: object, concern: Concern = Concern.SIZES) -> None:
        """Make ``truth`` a condition of the contract. Where the data decides it, it must be proved instead."""
        if truth is not True and self.effects.is_proving:
            self.constraints += (Constraint(truth, Strength.SUFFICIENT, message, args, concern=concern),)

    def may_assume(self, truth: Truth, message: str, *args: object) -> bool:
        """Whether the rest of the rule may count on ``truth``, because a request can be made to see to it."""
        if not isinstance(truth, Condition) or truth is MAYBE or not self.effects.is_proving:
            return truth is True
        if is_about_inputs := all(name.kind is SymbolKind.INPUT for name in truth.symbols):
            self.assume(truth, message, *args)
        return is_about_inputs

    def prove(self, truth: Truth, message: str, *args: object, concern: Concern = Concern.VALUES) -> None:
        """Leave the node unproved unless ``truth`` follows from the contract."""
        if truth is not True and self.effects.is_proving:
            self.constraints += (Constraint(truth, Strength.GOAL, message, args, concern=concern),)

    def cannot_prove(self, reason: str, *args: object, concern: Concern = Concern.DATA) -> None:
        self.prove(MAYBE, reason, *args, concern=concern)

    def keep_below(self, ceiling: Ceiling, message: str, *args: object) -> None:
        """Have the contract see to ``ceiling``, if anything rests on the elements of the node's output."""
        if self.effects.is_proving:
            self.constraints += (Constraint(MAYBE, Strength.GOAL, message, args, None, Concern.OVERFLOW, ceiling),)

    def note_unanswered(self, concern: Concern, port: int) -> None:
        """A rule that is not told may skip a check. So the node is unproved, unless its proof needs no answer."""
        if self.effects.is_proving:
            self.unanswered += ((concern, port),)
