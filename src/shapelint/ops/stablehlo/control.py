"""Branches, loops, assertions on shapes, and the ops that are not understood."""

from shapelint.diagnostics import Code, note
from shapelint.ops.common.costs import unseen_code
from shapelint.ops.stablehlo.signatures import SIGNATURES, declare, define_like, define_op
from shapelint.registry import Outputs, Trait, define
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import MAYBE, SCALAR, UNKNOWN, Shape

define_like("if", "StatelessIf", is_elementwise=False)
define_like("case", "StatelessCase", is_elementwise=False)
define_like("while", "StatelessWhile", is_elementwise=False)

# A token orders effects and holds nothing. It is lowered to a scalar.
define_op([declare("after_all", "*inputs"), declare("create_token", "")], lambda c: SCALAR)
define_op([declare("partition_id", ""), declare("replica_id", "")], lambda c: SCALAR)


def shape_assertion(c: InferenceContext, holds: Input, shown: Inputs, error_message: str) -> None:
    """JAX uses this op to assert its assumptions about a request's sizes."""
    truth = MAYBE if (element := holds.scalar()) is UNKNOWN else element
    if truth is not True:
        said = error_message.partition(" Using the following")[0].partition(" Please see")[0].strip()
        for position, each in enumerate(shown):
            said = said.replace(f"{{{position}}}", str(each.element()))
        c.require(truth, "{}", said, code=Code.SHAPE_MISMATCH)


SIGNATURES["shape_assertion"] = declare("shape_assertion", "holds *shown", "error_message: string")._replace(
    is_stateful=True
)
define_op(SIGNATURES["shape_assertion"], shape_assertion, traits=[Trait.ASSERTION])


def not_understood(c: InferenceContext, what: str) -> None:
    message = f"shapelint does not understand {what}, so that is not checked"
    c.diagnostics += (note(Code.OPAQUE_MODULE, message, subject=what),)
    c.cannot_prove("it runs {}", what, concern=Concern.OPAQUE)


def declared_results(c: InferenceContext, what: str, result_shapes: tuple[Shape, ...]) -> Outputs:
    not_understood(c, what)
    return result_shapes


SIGNATURES["unknown"] = declare("unknown", "*inputs", "what: string; result_shapes: list(shape) >= 0")._replace(
    is_stateful=True
)
define(
    [SIGNATURES["unknown"]],
    declared_results,
    cost=unseen_code,
)
