"""Comparing two versions of one signature."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.compatibility.changes import Change, Impact, NotCompared, Outcome
from shapelint.compatibility.costs import compare_costs
from shapelint.compatibility.findings import Faults
from shapelint.compatibility.hidden_sizes import compare_broadcasts, compare_declarations
from shapelint.compatibility.hindsight import MAY_NOT_HAVE_KNOWN, Hindsight, costs_differ
from shapelint.compatibility.inputs import compare_inputs, narrowed_sizes, unmet_demands, widened_sizes
from shapelint.compatibility.interface import Interface, KeptInput, KeptOutput, KeptValues
from shapelint.compatibility.inventory import MetaGraph
from shapelint.compatibility.ledger import compares, unrecorded
from shapelint.compatibility.outputs import compare_outputs
from shapelint.compatibility.proofs import compare_open_parts
from shapelint.compatibility.requests import Requests, Translation
from shapelint.compatibility.values import ValueComparison
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, symbol
from shapelint.types.region import SearchBudget

_METHODS_WITH_AN_API = ("tensorflow/serving/classify", "tensorflow/serving/regress")
"""TF Serving answers these calls only from a signature of that method. Predict takes any."""


@compares(MetaGraph, "costs")
def compare_signature(
    key: str, old: MetaGraph, new: MetaGraph, faults: Faults, given_shapes_only: bool, is_same_release: bool,
    budget: SearchBudget,
) -> Iterator[Outcome]:  # fmt: skip
    assert old.contracts and new.contracts
    before, after = old.contracts[key], new.contracts[key]
    has_contracts = before.conditions is not None and after.conditions is not None
    if not has_contracts:
        yield unrecorded("what a request must meet", before.conditions, after.conditions)
        if old.errors.get(key):  # the types of a faulty model may name tensors that it lacks
            yield NotCompared("the inputs and outputs", "the old version has errors")
            return
        before, after = _outline(before, after), _outline(after, before)
    if before.options is None or after.options is None:
        yield unrecorded("the defaults of inputs", before.options, after.options)
    before, after = _with_options(before, after), _with_options(after, before)

    cut_short_before = budget.searches_cut_short
    requests, translation = Requests(before, budget), Translation(before, after)
    demands = unmet_demands(requests, translation)
    common = Requests(before, budget, [demand.claim for demand in demands]) if demands else requests
    hindsight = Hindsight(before, after, is_same_release, costs_differ(old.costs.get(key), new.costs.get(key)))
    yield from _compare_methods(requests, after)
    yield from compare_inputs(requests, after, ValueComparison(requests, translation, hindsight))
    yield from narrowed_sizes(requests, demands, hindsight)
    yield from compare_declarations(requests, after, given_shapes_only)
    yield from compare_broadcasts(requests, after)
    yield from widened_sizes(Requests(after, budget), before)
    yield from compare_outputs(requests, common, after, translation)
    errors, codes = faults.new_errors(key), {each.message: each.code for each in new.findings or ()}
    if certain := [each for each in errors if not hindsight.may_explain_error(codes.get(each))]:
        yield Change(Impact.BREAKING, f"every request now fails: {certain[0]}", example=requests.example())
    elif errors:
        yield Change(Impact.WARNING, f"every request fails: {errors[0]}; {MAY_NOT_HAVE_KNOWN}")
    elif has_contracts:
        yield from compare_open_parts(before, after, faults.messages)
    if key in old.costs and key in new.costs:
        yield from compare_costs(common, old.costs[key], new.costs[key], translation)
    if budget.searches_cut_short > cut_short_before:
        yield NotCompared("some conditions on sizes", "the search for requests that show a change reached its limit")


@compares(Interface, "options")
def _with_options(interface: Interface, other: Interface) -> Interface:
    """``interface`` with its options among its inputs, as far as both sides record them."""
    if interface.options is None:
        # That an input has a default may have gone unrecorded too.
        theirs = {**(other.options or {}), **other.inputs} if other.options is not None else {}
        optional = {name for name, each in theirs.items() if each.optional}
        inputs = {
            name: each._replace(optional=each.optional or name in optional) for name, each in interface.inputs.items()
        }
        return interface._replace(inputs=inputs)
    options = {
        name: each for name, each in interface.options.items() if other.options is not None or name in other.inputs
    }
    return interface._replace(inputs={**options, **interface.inputs})


@compares(Interface, "method")
def _compare_methods(old: Requests, new: Interface) -> Iterator[Outcome]:
    had, has = old.interface.method, new.method
    if had is None or has is None:
        yield unrecorded("the method", had, has)
    elif had != has:
        message = f"the method was '{had}', and is now '{has}'"
        if had in _METHODS_WITH_AN_API:
            yield Change(Impact.BREAKING, message, example=old.example())
        else:
            yield Change(Impact.WARNING if had else Impact.COMPATIBLE, message)


def _outline(interface: Interface, other: Interface) -> Interface:
    """``interface`` reduced to names, dtypes, and the ranks and fixed sizes that both sides state.

    This is for when one side has only types, and no contracts.
    """
    their_inputs = {**(other.options or {}), **other.inputs}

    def outlined_input(name: str, each: KeptInput) -> KeptInput:
        shape = _stated_by_both(each.shape, their_inputs[name].shape if name in their_inputs else UNKNOWN_SHAPE)
        if shape.rank is not None:
            shape = Shape.of(symbol(f"{name}[{axis}]") if dim is UNKNOWN else dim for axis, dim in enumerate(shape))
        return each._replace(shape=shape, values=KeptValues(), features={}, declared=None)

    def outlined_output(name: str, each: KeptOutput) -> KeptOutput:
        theirs = other.outputs[name].shape if name in other.outputs else UNKNOWN_SHAPE
        return each._replace(shape=_stated_by_both(each.shape, theirs))

    return interface._replace(
        inputs={name: outlined_input(name, each) for name, each in interface.inputs.items()},
        outputs={name: outlined_output(name, each) for name, each in interface.outputs.items()},
        options=interface.options and {name: outlined_input(name, each) for name, each in interface.options.items()},
        conditions=None,
        broadcasts=None,
    )


def _stated_by_both(shape: Shape, other: Shape) -> Shape:
    def if_numbers(dim: Dim, theirs: Dim) -> Dim:
        return dim if isinstance(dim, int) and isinstance(theirs, int) else UNKNOWN

    if shape.rank is None or other.rank is None:
        return UNKNOWN_SHAPE
    return Shape.of(map(if_numbers, shape, other if other.rank == shape.rank else shape))
