"""Holding what shapelint says of a blurred case against what TensorFlow did."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from shapelint.diagnostics import Code, Severity
from shapelint.types import Expr, broadcast, dtypes, is_data_dependent, range_of
from tools.differential.cases import NODE, Array, Blur, Case, Sight, build, describe, offset
from tools.differential.claims import Actual, fits, range_problem
from tools.differential.oracle import Output

_MAX_SYMBOLIC_ELEMENTS = 8


class Finding(NamedTuple):
    kind: str
    detail: str
    reproduction: str


def blurred(case: Case, random: Random) -> list[Blur]:
    """A random view of a case. A size's name spells its value: ``n3`` and ``m3`` are both 3, but need not be equal."""

    def dims(sizes, vague):
        return tuple(size if random.random() < 0.4 else vague(size) for size in sizes)

    def name(size):
        return f"{random.choice('nnmk')}{size}"

    def blur(array: Array, dtype) -> Blur:
        choices = [Blur(Sight.CONSTANT)] * (5 if dtype.is_integer else 1)
        choices += [Blur(Sight.FED, dims(array.shape, name))] * 3
        choices += [Blur(Sight.OPAQUE, dims(array.shape, lambda _: None)), Blur(Sight.FED)]
        if dtype in (dtypes.INT32, dtypes.INT64) and 0 < len(array.elements) <= _MAX_SYMBOLIC_ELEMENTS:
            choices += [Blur(Sight.SYMBOLIC_VALUE, dims([x + offset(array) for x in array.elements], name))] * 3
        return random.choice(choices)

    return list(map(blur, case.inputs, case.dtypes))


def plain(case: Case, sight: Sight = Sight.CONSTANT) -> list[Blur]:
    return [Blur(sight)] * len(case.inputs)


def judge(case: Case, blurs: list[Blur], ran: list[Output] | None, imports: Callable[[bytes], bool]) -> Finding | None:
    """What is wrong with the analysis, shown with as few inputs blurred as it takes."""
    problem = _problem(case, blurs, ran, imports)
    if problem is None:
        return None
    for port, blur in enumerate(blurs):
        clearer = [*blurs[:port], Blur(Sight.CONSTANT), *blurs[port + 1 :]]
        if (
            blur.sight is not Sight.CONSTANT
            and (still := _problem(case, clearer, ran, imports))
            and still[0] == problem[0]
        ):
            blurs, problem = clearer, still
    return Finding(*problem, describe(case, blurs))


def _problem(case, blurs, ran, imports) -> tuple[str, str] | None:
    graph, feeds = build(case, blurs)
    try:
        report = graph.analyze(inputs=feeds)
        errors = [each for each in report.diagnostics if each.severity is Severity.ERROR]
        conditions = [each.condition for each in report.requirements if not each.conditional]
    except Exception as error:
        return "crash", repr(error)
    if crashes := [each for each in errors if each.code is Code.INTERNAL_ERROR]:
        return "crash", crashes[0].message
    sizes = {dim: int(dim[1:]) for dims in feeds.values() for dim in dims if isinstance(dim, str)}
    if ran is None:
        is_promised = not errors and _is_promised(report.contracts["graph"], case, blurs)
        return ("broken promise", "the case fits its contract, and fails") if is_promised else None
    if errors:
        return ("false alarm", errors[0].message) if imports(graph.proto.SerializeToString()) else None
    for condition in conditions:
        if _is_false(condition, sizes):
            return "violated requirement", condition
    inferred = [report[f"{NODE}:{port}"] for port in range(len(ran))]
    for tensor, output in zip(inferred, ran):
        for dim, size in zip(tensor.shape if tensor.shape.rank else (), output.shape):
            if isinstance(dim, Expr) and dim.symbols == {str(dim)} and all(map(is_data_dependent, dim.symbols)):
                sizes.setdefault(str(dim), size)
    for port, (tensor, output) in enumerate(zip(inferred, ran)):
        _, shape, value, *_ = tensor.substitute(sizes)
        if shape.rank not in (None, len(output.shape)) or (shape.rank and _contradicts(shape, output.shape)):
            return "unsound shape", f"output {port} is {tensor.shape}, but the run gave {list(output.shape)}"
        if value and output.elements and _contradicts(value, output.elements):
            return "unsound value", f"output {port} holds {list(tensor.value)}, but the run gave {output.elements}"
        if problem := range_problem(tensor, Actual.of(output.shape, output.elements), sizes):
            return problem, f"output {port} holds {range_of(tensor)}, but the run gave {output.elements}"
    return None


def _is_promised(contract, case: Case, blurs: list[Blur]) -> bool:
    """Whether the contract says that the case runs.

    What a variable holds is no part of a request, a case's strings are no records, and a run fetches both outputs of
    a Switch.
    """
    takes_records = any(each.features for each in contract.inputs.values())
    has_variables = "Variable" in case.op.name or any(dtype.is_ref for dtype in case.dtypes)
    if contract.unproved or takes_records or has_variables or "Switch" in case.op.name:
        return False
    fed = []
    for array, dtype, blur in zip(case.inputs, case.dtypes, blurs):
        if blur.sight is Sight.FED:
            fed.append(Actual.of(array.shape, array.elements if dtype.is_integer else None))
        elif blur.sight is Sight.SYMBOLIC_VALUE:
            fed.append(Actual(tuple(element + offset(array) for element in array.elements)))
    in_order = sorted(contract.inputs, key=lambda name: int(name.removeprefix("in").removesuffix(":0")))
    return fits(contract, dict(zip(in_order, fed, strict=True))) is not None


def _contradicts(claimed, actual) -> bool:
    return any(isinstance(claim, int) and claim != truth for claim, truth in zip(claimed, actual))


def _is_false(condition: str, sizes: dict[str, int]) -> bool:
    try:
        return not eval(condition, {"broadcast": broadcast}, sizes)
    except (NameError, ZeroDivisionError):
        return False
