"""Working out the contract of one entry point.

The graph is walked again, with every input size at least 1 and with every check recorded as an obligation. The
obligations become the conditions. If those tie more sizes, or may help to prove what is left, the graph is walked again
with the conditions assumed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import evolve, frozen

from shapelint.checks.recorded import feed_limit
from shapelint.contracts.arrays import accesses_that_keep_apart
from shapelint.contracts.assumptions import Assumptions, Attempt, best_attempt
from shapelint.contracts.conditions import Conditions
from shapelint.contracts.contract import Contract, Unproved
from shapelint.contracts.discharge import Discharger
from shapelint.contracts.entry_points import EntryPoint
from shapelint.contracts.features import ParsedInputs, feature_dtypes
from shapelint.contracts.groundwork import Groundwork
from shapelint.contracts.inputs import ContractInput, Feature
from shapelint.contracts.obligations import Obligation, obligations_of
from shapelint.contracts.overflow import OverflowGuard
from shapelint.contracts.reasons import Reasons
from shapelint.contracts.request import Request, limited_sizes, takes_a_range
from shapelint.contracts.scouting import AsIfTied
from shapelint.contracts.shortening import SHORT_FORMULA, shortened_dim
from shapelint.contracts.stated_values import stated_ranges
from shapelint.contracts.summaries import Summary
from shapelint.contracts.tensor_sizes import SizesInRun
from shapelint.contracts.value_limits import ValueLimits
from shapelint.contracts.verdicts import diverging, unvouched, unvouched_together
from shapelint.refiner import Goal, Inference, NodeSet, Port, Settings, guarded_nodes, infer
from shapelint.registry import Role
from shapelint.rules import Concern, Strength
from shapelint.types import UNKNOWN, Condition, Dim, Shape, Symbol, SymbolKind, TensorType, ge, symbol
from shapelint.types.facts import Facts
from shapelint.types.fed import Ends, FedSource, FedValues

MAX_FORMULA = 200
"""An output's size that takes more characters than this is of no use to a client, and is stated as unknown."""
_MAX_WALKS = 6

_EndsByWhole: TypeAlias = defaultdict[FedSource, dict[FedSource, Ends]]
"""For each input and each feature, the ends of those of its parts that a walk has asked about."""


@frozen
class Derivation:
    contract: Contract
    entry: EntryPoint
    inference: Inference
    """The last walk. Its types are in the contract's names, and hold for the requests that fit the contract."""

    @property
    def nodes(self) -> NodeSet:
        """The top-level nodes that run."""
        return self.entry.nodes


def prove(groundwork: Groundwork, entries: Sequence[EntryPoint]) -> list[Derivation]:
    attempts = [_best_attempt(groundwork, entry) for entry in entries]
    contracts, proofs = [each.contract for each in attempts], [each.inference for each in attempts]
    if groundwork.judges_together:
        verdicts = unvouched_together(groundwork.context, entries, proofs)
        contracts = [
            evolve(contract, unproved=_one_for_each_node([*contract.unproved, *verdict]))
            for contract, verdict in zip(contracts, verdicts)
        ]
    return list(map(Derivation, contracts, entries, proofs))


def _best_attempt(groundwork: Groundwork, entry: EntryPoint) -> Attempt:
    general = groundwork.context.inference
    return best_attempt(lambda assumptions: _Deriver(groundwork, entry, assumptions).derive(), general)


def _one_for_each_node(unproved: Iterable[Unproved]) -> tuple[Unproved, ...]:
    first: dict[tuple[str | None, str | None], Unproved] = {}
    for each in unproved:
        first.setdefault((each.node, each.function), each)
    return tuple(first.values())


def _needed_by_every_run(obligations: list[Obligation]) -> Iterator[Condition]:
    for condition, constraint, instance in obligations:
        if isinstance(condition, Condition) and constraint.strength is Strength.NECESSARY and not instance.guard:
            yield condition


class _Deriver:
    def __init__(self, groundwork: Groundwork, entry: EntryPoint, assumptions: Assumptions) -> None:
        context = groundwork.context
        self._groundwork = groundwork
        self._nodes = entry.nodes
        self._inference = context.inference
        """The last walk, without the nodes that `_summary` stands for."""
        self._summary = Summary()
        self._context = context._replace(needed=self._nodes)
        self._entry = entry
        self._request = Request(context, entry, assumptions.masks)
        self._assumptions = assumptions
        self._features = feature_dtypes(context.inference, entry.inputs) if groundwork.parses_examples else {}
        self._fed = FedValues({}, self._features)
        self._left: list[Obligation] = []
        self._ceilings: list[Obligation] = []
        """The obligations against overflow. Nothing else depends on them, so they are handled after the last walk."""
        self._plain: dict[Symbol, Dim] = {}
        """Maps the last walk's symbols, which carry bounds, back to the plain ones in the conditions."""
        self._forget_demands()

    def _forget_demands(self) -> None:
        self._conditions = Conditions()
        sizes = {name for label in self._entry.inputs for name in self._request.shape(label).symbols}
        for name in sorted(sizes & self._assumptions.floors.keys()):
            self._conditions.add(ge(symbol(name), self._assumptions.floors[name]))
        self._limits = ValueLimits(map(self._request.ends, self._entry.inputs))
        dtypes = {label: self._request.type(label).dtype for label in self._entry.inputs}
        self._ends = {
            FedSource(label): Ends(*self._request.ends(label), dtype)
            for label, dtype in dtypes.items()
            if dtype and takes_a_range(dtype)
        }
        """The symbols of all the elements that a walk has asked about."""

    def derive(self) -> Attempt:
        self._settle()
        contract = self._contract()
        places = {(each.node, each.function) for each in contract.unproved}
        left = [each for each in self._inference.instances if (each.node.name, each.function_name) in places]
        searches, conditions = list(self._fed.searches), list(self._conditions)
        return Attempt(self._assumptions, contract, self._inference.focused_on(self._nodes), left, searches, conditions)

    def _settle(self) -> None:
        # The general view shows most ties, which saves a walk.
        self._request.tie_general(self._groundwork.tying.among(self._nodes))
        if self._groundwork.needs_scouting:
            self._request.tie(_needed_by_every_run(self._walk(AsIfTied)))
        self._forget_demands()
        assumed = self._demands()
        for walks_left in reversed(range(_MAX_WALKS)):
            obligations = self._walk()
            is_last = not walks_left or bool(self._inference.limits_reached)
            if not is_last and self._request.tie_wide_broadcasts(_needed_by_every_run(obligations), self._plain):
                self._forget_demands()
                assumed = self._demands()
                continue
            self._discharge(obligations)
            if is_last:
                break
            if self._request.tie(self._conditions):
                self._forget_demands()
            elif self._demands() == assumed or not self._may_improve():
                break
            assumed = self._demands()

    def _demands(self) -> object:
        return self._conditions.spelt(), self._limits.limits()

    def _walk(self, facts: type[Facts] = Facts) -> list[Obligation]:
        """Infer the graph under the conditions so far."""
        general, conditions = self._context.inference, self._conditions
        limits = conditions.limits() | self._limits.limits()
        limited = limited_sizes(limits)
        self._plain = {name: symbol(name) for name in limits}
        renaming = {name: Shape(dim).substitute(limited)[0] for name, dim in self._request.renaming.items()}
        self._fed = FedValues(limited, self._features, self._assumptions.vocabularies, self._assumptions.orders_floats)
        assumed = tuple(each.substitute(limited) for each in conditions)
        settings = Settings(
            feeds=self._request.feeds(limited, self._fed),
            pins=tuple(pin._replace(type=pin.type.substitute(renaming)) for pin in general.settings.pins),
            fetches=general.fetches_with(self._entry.outputs.values()),
            goal=Goal(self._nodes, assumed, facts(assumed), general),
        )
        proof = infer(general.program, settings, self._groundwork.symbols)
        self._inference, self._summary = self._groundwork.focused(proof)
        self._ends |= self._fed.ends
        self._limits.include((each.low, each.high) for each in self._fed.ends.values())
        return self._obligations()

    def _obligations(self) -> list[Obligation]:
        return list(obligations_of(self._context._replace(inference=self._inference, needed=self._inference.focus)))

    def _discharge(self, obligations: list[Obligation]) -> None:
        """Add the further conditions that the last walk needs."""
        discharger = Discharger(self._conditions, self._limits, self._inference.extents, self._plain)
        self._ceilings = [each for each in obligations if each.constraint.ceiling]
        self._left = discharger.discharge(each for each in obligations if not each.constraint.ceiling)
        if not self._summary.is_upheld(self._left):
            self._inference, self._summary = self._inference.focused_on(self._nodes), Summary()
            self._discharge(self._obligations())

    def _may_improve(self) -> bool:
        shapes = [self._output(port).shape for port in self._entry.outputs.values()]
        dims = [dim for shape in shapes for dim in ([UNKNOWN] if shape.rank is None else shape)]
        texts = [*map(str, dims), *self._conditions.spelt()]
        return bool(self._left) or UNKNOWN in dims or any(len(text) > SHORT_FORMULA for text in texts)

    # The result

    def _contract(self) -> Contract:
        outputs = {label: self._output(port) for label, port in self._entry.outputs.items()}
        for label in diverging(self._context, self._inference, self._entry.outputs):
            outputs[label] = TensorType(outputs[label].dtype)
        self._left += self._unguarded_overflows()
        parsed = ParsedInputs(self._inference, self._entry.inputs)
        ends: _EndsByWhole = defaultdict(dict)
        for source, pair in self._ends.items():
            ends[source.whole][source] = pair
        inputs = {label: self._input(label, parsed.features.get(label), ends) for label in self._entry.inputs}
        left = self._still_open(parsed)
        at_the_ends = (*self._refused_inputs(), *self._outputs_on_branches())
        on_target = [] if self._groundwork.judges_together else unvouched(self._context, self._entry, self._inference)
        errors = self._groundwork.errors.met_by(self._entry)
        unproved = _one_for_each_node([*errors, *self._in_order(left), *on_target, *at_the_ends])
        conditions = tuple(self._conditions.spelt())
        return Contract(inputs, outputs, conditions, unproved, self._context.target.name)

    def _unguarded_overflows(self) -> list[Obligation]:
        """Add the conditions and the ranges that rule out overflow, and return the obligations that stay open."""
        integers = [ends for ends in self._ends.values() if ends.dtype.is_integer]
        dtypes = {name: ends.dtype for ends in integers for name in (ends.low, ends.high)}
        sizes = SizesInRun(self._inference, self._summary.sizes)
        return OverflowGuard(self._inference, sizes, self._conditions, self._limits, dtypes).discharge(self._ceilings)

    def _still_open(self, parsed: ParsedInputs) -> list[Obligation]:
        """The obligations that are left, less those that only a view of the whole graph can meet."""
        has_arrays = any(each.constraint.concern is Concern.SLOT_REUSE for each in self._left)
        apart = accesses_that_keep_apart(self._inference, self._nodes) if has_arrays else set()
        return [
            each
            for each in self._left
            if not (each.constraint.concern is Concern.RECORD_FORMAT and id(each.instance) in parsed.covered)
            if not (each.constraint.concern is Concern.SLOT_REUSE and each.instance.node in apart)
        ]

    def _input(self, label: str, parsed: Mapping[str, Feature] | None, ends: _EndsByWhole) -> ContractInput:
        dtype, shape = self._request.type(label)[:2]
        features = parsed and {
            key: evolve(feature, **self._values(FedSource(label, key), feature.shape, ends))
            for key, feature in parsed.items()
        }
        values = self._values(FedSource(label), shape, ends)
        return ContractInput(dtype, shape, features=features, optional=label in self._entry.optional, **values)

    def _values(self, whole: FedSource, shape: Shape, ends: _EndsByWhole) -> dict[str, Any]:
        """The fields of `Values`, for an input or a feature."""
        if whole.feature is None and whole.input in self._request.masks:
            return {"range": (0, 1)}
        stated = stated_ranges(ends[whole], shape, self._limits, self._simplified)
        tables = [keys for (source, _), keys in self._assumptions.vocabularies.items() if source == whole]
        vocabulary = frozenset.intersection(*tables) if tables else None
        return {"range": stated.range, "ranges": stated.ranges, "vocabulary": vocabulary}

    def _output(self, port: Port) -> TensorType:
        tensor = self._inference.main.tensor(port)
        shape = tensor.shape if tensor.shape.rank is None else Shape.of(map(self._simplified, tensor.shape))
        return TensorType(tensor.dtype, shape)

    def _simplified(self, dim: Dim) -> Dim:
        """A dim in the names of the input sizes alone, if it has such a formula."""
        if isinstance(dim, int) or dim is UNKNOWN:
            return dim
        plain = dim.substitute(self._plain)
        facts = self._conditions.facts_about(dim.symbols)
        simple = facts.simplify(plain)
        if any(name.kind is not SymbolKind.INPUT for name in Shape(simple).symbols):
            return UNKNOWN
        short = shortened_dim(simple, facts)
        return short if len(str(short)) <= MAX_FORMULA else UNKNOWN

    def _in_order(self, left: list[Obligation]) -> Iterator[Unproved]:
        """The unproved nodes in the order of the walk, so that the first is the nearest to the cause."""
        first: dict[int, Obligation] = {}
        for each in left:
            first.setdefault(id(each.instance), each)
        reasons = Reasons(self._inference, self._entry.inputs)
        for instance in self._inference.instances:
            if obligation := first.pop(id(instance), None):
                yield reasons.of(obligation)
        yield from map(reasons.of, first.values())  # those that only the target asks

    def _refused_inputs(self) -> Iterator[Unproved]:
        for label, port in self._entry.inputs.items():
            limit = feed_limit(self._context.inference, port)
            if self._request.shape(label).merge(limit) is None:
                yield Unproved(port[0], None, f"attr '_output_shapes' records {limit}, and a session refuses the feed")

    def _outputs_on_branches(self) -> Iterator[Unproved]:
        guarded = guarded_nodes(self._inference.main)
        for name, port in self._entry.outputs.values():
            outputs = self._inference.main.results[name].outputs
            is_switch = self._inference.graph.nodes[name].op.role is Role.SWITCH
            if name in guarded or outputs[port].dead or (is_switch and not any(each.dead for each in outputs)):
                yield Unproved(name, None, "the output has no value unless its branch is taken")
