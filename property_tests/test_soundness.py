"""Whatever is inferred of a program with calls, branches and loops is true of every run of it that succeeds, and
a run that its contract promises does succeed.
"""

from itertools import product
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from property_tests.programs import PROGRAMS, Failure, Interpreter, Lowering, Scope, TooLarge
from shapelint.types import UNKNOWN, substitute
from tools.differential.claims import Actual, contradicts, fits

DECLARATIONS = st.lists(st.sampled_from(["a", "b", 1, 2]), min_size=4, max_size=4)


def check_run(report, places, seen, sizes):
    chosen = {}
    for expression, shapes in seen.items():
        function, tensor, repeats = places[expression]
        inferred = (report.functions[function] if function else report.tensors)[f"{tensor.node}:0"]
        assert not inferred.dead
        for actual in shapes if inferred.shape.rank is not None else ():
            for dim, size in zip(inferred.shape, actual, strict=True):
                claim = substitute(dim, sizes)
                if isinstance(claim, int):
                    assert claim == size
                elif claim is not UNKNOWN and not repeats:
                    assert chosen.setdefault(claim, size) == size
    for requirement in report.requirements:
        functions = {"broadcast": lambda *dims: next((dim for dim in dims if dim != 1), 1)}
        assert requirement.conditional or eval(requirement.condition, functions, sizes)


@given(PROGRAMS, DECLARATIONS)
def test_inferred_types_hold_in_every_run(program, declared):
    lowering = Lowering()
    inputs = [lowering.graph.placeholder(name, [None, None]) for name in "xy"]
    lowering.lower(program, Scope(lowering.graph, inputs))
    report = lowering.graph.analyze(inputs={"x": declared[:2], "y": declared[2:]})
    assert not {"internal-error", "frame-mismatch"} & {each.code for each in report.diagnostics}

    random = Random(0)
    for _ in range(25):
        sizes = {"a": random.randrange(4), "b": random.randrange(4)}
        dims = [sizes.get(dim, dim) for dim in declared]
        interpreter = Interpreter(random)
        try:
            interpreter.run(program, (tuple(dims[:2]), tuple(dims[2:])))
        except Failure:
            continue
        check_run(report, lowering.places, interpreter.seen, sizes)
        if interpreter.seen.keys() == lowering.places.keys():  # an error may stand in a loop that did not run
            assert report.ok


@given(PROGRAMS, DECLARATIONS, st.booleans())
def test_a_request_that_fits_the_contract_runs(program, declared, is_named):
    lowering = Lowering()
    inputs = [lowering.graph.placeholder(name, [None, None]) for name in "xy"]
    result = lowering.lower(program, Scope(lowering.graph, inputs))
    names = {"x": declared[:2], "y": declared[2:]} if is_named else {}
    contract = lowering.graph.analyze(inputs=names).contracts["graph"]

    random = Random(0)
    for a, b in product(range(1, 7), repeat=2) if not contract.unproved else ():
        dims = [{"a": a, "b": b}.get(dim, dim) for dim in declared]
        x, y = tuple(dims[:2]), tuple(dims[2:])
        if (sizes := fits(contract, {"x:0": Actual(x), "y:0": Actual(y)})) is None:
            continue
        try:
            shape = Interpreter(random).run(program, (x, y))
        except TooLarge:
            continue
        assert not contradicts(contract.outputs[f"{result.node}:0"].shape, shape, sizes)
