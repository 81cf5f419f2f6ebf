"""Traits that have yet to move into their ops' definitions."""

from functools import cache

from shapelint.registry.traits import INLINED_CALL, Calls, Operator, Role, Trait

_BY_OPS: list[tuple[str, list[object]]] = [
    ("Switch RefSwitch _SwitchN", [Role.SWITCH]),
    ("Merge RefMerge _XlaMerge", [Role.MERGE]),
    ("ControlTrigger", [Role.TRIGGER]),
    ("Enter RefEnter", [Role.ENTER]),
    ("Exit RefExit", [Role.EXIT]),
    ("NextIteration RefNextIteration", [Role.NEXT_ITERATION]),
    ("LoopCond", [Role.LOOP_CONDITION]),
    ("Placeholder PlaceholderV2", [Trait.INPUT, Trait.MUST_BE_FED]),
    ("PlaceholderWithDefault _Arg _DeviceArg", [Trait.INPUT]),
    ("_Retval _DeviceRetval", [Trait.RESULT]),
    ("PartitionedCall StatefulPartitionedCall", [*INLINED_CALL]),
    ("TPUPartitionedCall XlaLaunch XlaLaunchV2", [Calls()]),
    ("RemoteCall If StatelessIf _If XlaIf Case StatelessCase", [Calls(1)]),
    ("While StatelessWhile _While XlaWhile RiscWhile", [Trait.LOOP, Calls()]),
    ("For", [Trait.LOOP, Calls(2)]),  # the counter stands where the third input, `delta`, does
    ("Identity IdentityN RefIdentity Snapshot StopGradient PreventGradient GuaranteeConst DeepCopy", [Trait.COPY]),
    ("CopyOp _EagerConst _ArrayToList _ListToArray EnsureShape CheckNumerics CheckNumericsV2", [Trait.COPY]),
    ("Reshape Squeeze ExpandDims", [Trait.RESHAPE]),
    ("Add AddV2", [Operator.ADD]),
    ("Sub", [Operator.SUBTRACT]),
    ("Mul", [Operator.MULTIPLY]),
    ("Div RealDiv TruncateDiv", [Operator.DIVIDE]),
    ("FloorDiv", [Operator.FLOOR_DIVIDE]),
    ("FloorMod", [Operator.FLOOR_MODULO]),
    ("Neg", [Operator.NEGATE]),
    ("Minimum", [Operator.MINIMUM]),
    ("Maximum", [Operator.MAXIMUM]),
    ("Square", [Operator.SQUARE]),
    ("Sqrt", [Operator.SQUARE_ROOT]),
    ("Log", [Operator.LOGARITHM]),
    ("Floor", [Operator.FLOOR]),
    ("Ceil", [Operator.CEILING]),
    ("Round Rint", [Operator.ROUND]),
    ("Cast _HostCast", [Operator.CAST]),
    ("Equal", [Operator.EQUAL]),
    ("NotEqual", [Operator.NOT_EQUAL]),
    ("Less", [Operator.LESS]),
    ("LessEqual", [Operator.LESS_OR_EQUAL]),
    ("Greater", [Operator.GREATER]),
    ("GreaterEqual", [Operator.GREATER_OR_EQUAL]),
    ("LogicalAnd", [Operator.AND]),
    ("LogicalOr", [Operator.OR]),
    ("LogicalNot", [Operator.NOT]),
    ("Select SelectV2", [Operator.SELECT]),
    ("Range", [Operator.RANGE]),
    ("Transpose", [Operator.TRANSPOSE]),
    ("Add AddV2 AddN Mul Minimum Maximum Equal NotEqual LogicalAnd LogicalOr", [Trait.COMMUTATIVE]),
]


@cache
def pending_traits() -> dict[str, list[object]]:
    found: dict[str, list[object]] = {}
    for ops, traits in _BY_OPS:
        for op in ops.split():
            found.setdefault(op, []).extend(traits)
    return found
