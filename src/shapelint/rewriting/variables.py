"""Which variables are only ever read. Any use of one that is not known to be a read counts as a write."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import cache, partial

from shapelint.checks.ways_in import called_function
from shapelint.graph import FunctionRef, Node, decode_attrs, split_tensor_name
from shapelint.graph.graph import IMPLEMENTS
from shapelint.graph.signatures import names_of_variable
from shapelint.refiner import ARGUMENTS, NOWHERE, Port, ResolvedGraph, ResolvedNode
from shapelint.registry import Access, Makes, Role, Storage, Trait
from shapelint.rewriting.body_edits import argument_name, uses_in
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.prune import VARIABLE_COLLECTIONS
from shapelint.rewriting.reach import ancestors, saver_roots, serving_roots
from shapelint.types import DType, dtypes

FIXED_INTERFACE = (IMPLEMENTS, "_implements")
"""Optimizers and converters know a function with one of these attrs by its arguments, and may replace it."""


class Reading(enum.Enum):
    """How a node takes a variable without changing it."""

    AS_VALUE = enum.auto()
    """It takes a plain tensor, and is given a reference."""
    WHOLE = enum.auto()
    GATHER = enum.auto()
    SHAPE = enum.auto()
    TEST = enum.auto()
    FORWARD = enum.auto()
    """Its outputs are the variable again."""
    CALL = enum.auto()
    """It hands the variable to its functions, which are still to be looked at."""


def reading(node: ResolvedNode, position: int, *, is_reference: bool) -> Reading | None:
    traits, attrs = node.traits, node.op.attrs
    if node.op.inputs is None or len(node.sources) != len(node.op.inputs.dtypes):
        return None
    wanted = node.op.inputs.dtypes[position]
    if is_reference and wanted and not wanted.is_ref:
        return Reading.AS_VALUE
    if traits.first_operand is not None:
        return Reading.CALL if _is_plain_operand(node, position) else None
    if position != 0:
        return None
    if Access.TEST in traits:
        return Reading.TEST
    is_plain_copy = Trait.COPY in traits and len(node.sources) == 1
    if is_plain_copy or Role.ENTER in traits or Role.SWITCH in traits:
        return Reading.FORWARD if isinstance(attrs.get("T"), DType) else None
    if wanted is not dtypes.RESOURCE:
        return None
    if Trait.MEASURE in traits:
        return Reading.SHAPE
    if Access.READ in traits and Storage.ALIAS in traits:
        return Reading.WHOLE
    return Reading.GATHER if Access.READ in traits and "Tindices" in attrs and node.op.is_built_in else None


def _is_plain_operand(node: ResolvedNode, position: int) -> bool:
    """Whether the operand is an argument of the op's functions, in a list that can be shortened."""
    first, op_def = node.traits.first_operand, node.op.op_def
    assert first is not None and op_def is not None and node.op.inputs is not None
    if (called := called_function(node)) and called.name == node.op.name:
        return True
    last = op_def.inputs[-1]
    is_list = bool(last.type_list_attr) and node.op.inputs.spans[last.name][0] == first <= position
    return is_list and node.op.is_built_in and (first == 0 or Trait.LOOP not in node.traits)


def callees(node: ResolvedNode) -> list[tuple[str, bool]]:
    """The name of each function that a node runs, and whether that is the body of a loop."""
    if called := called_function(node):
        return [(called.name, False)]
    return [
        (each.name, Trait.LOOP in node.traits and attr == "body")
        for attr, value in node.op.attrs.items()
        for each in (value if type(value) is tuple else [value])
        if isinstance(each, FunctionRef)
    ]


class Readers:
    """Follows variables through copies, calls, branches and loops."""

    def __init__(self, edition: Edition) -> None:
        self._edition = edition
        self._uses = cache(uses_in)
        self._results = cache(_results_in)
        self._callees = cache(callees)
        self._can_change = cache(partial(_can_change, edition))
        self._arguments: dict[tuple[str, int], set[int] | None] = {}

    def only_read_variable(self, node: ResolvedNode, ignored: Container[str], fetched: Container[str]) -> bool:
        assert node.op.outputs is not None
        is_reference = node.op.outputs.dtypes[0] is not dtypes.RESOURCE
        aliases = self._aliases(self._edition.program.main, (node.name, 0), ignored, is_reference=is_reference)
        return aliases is not None and not any(name in fetched for name, _ in aliases)

    def only_read_argument(self, function: str, position: int) -> bool:
        return self._results_that_are(function, position) == set()

    def _results_that_are(self, function: str, position: int) -> set[int] | None:
        """The results that are an argument again; ``None`` if the function may do more with it than read it."""
        if (function, position) not in self._arguments:
            self._arguments[function, position] = None  # which is the answer for a recursive call
            if self._can_change(function):
                graph, looked_up = self._edition.body(function), self._edition.looked_up.get(function, set())
                aliases = self._aliases(graph, (ARGUMENTS, position), (), is_reference=False)
                if aliases is not None and graph.arguments and position < len(graph.arguments.dtypes):
                    names = {argument_name(graph, position), *(name for name, _ in aliases)}
                    results = {index for port in aliases for index in self._results(graph).get(port, ())}
                    self._arguments[function, position] = results if names.isdisjoint(looked_up) else None
        return self._arguments[function, position]

    def _aliases(
        self, graph: ResolvedGraph, variable: Port, ignored: Container[str], *, is_reference: bool
    ) -> set[Port] | None:
        """All the tensors of a body that are the variable; ``None`` if one of them is not only read."""
        aliases: set[Port] = set()
        pending = [(variable, False)]
        while pending:
            port, is_gated = pending.pop()
            if port in aliases:
                continue
            aliases.add(port)
            for node, position in self._uses(graph).get(port, ()):
                if node.name in ignored:
                    continue
                kind = reading(node, position, is_reference=is_reference)
                # A node that lost an operand from a Switch or an Enter might leave its branch or its loop.
                if kind is None or (is_gated and kind in (Reading.CALL, Reading.TEST)):
                    return None
                if kind is Reading.CALL and not self._call_reads(node, position):
                    return None
                if kind is Reading.FORWARD:
                    is_behind_gate = is_gated or node.op.role is not None
                    pending += [((node.name, index), is_behind_gate) for index in range(node.output_count)]
                elif kind is Reading.CALL and Trait.LOOP in node.traits:
                    pending.append(((node.name, position), is_gated))
        return aliases

    def _call_reads(self, node: ResolvedNode, position: int) -> bool:
        """The body of a loop hands the variable on to the next iteration. No other function may return it."""
        argument = position - (node.traits.first_operand or 0)
        return all(
            self._results_that_are(name, argument) == ({argument} if is_body else set())
            for name, is_body in self._callees(node)
        )


def _results_in(graph: ResolvedGraph) -> dict[Port, list[int]]:
    """The positions at which a function returns each tensor."""
    results: dict[Port, list[int]] = {}
    for index, port in enumerate(graph.returns):
        results.setdefault(port, []).append(index)
    return results


def _can_change(edition: Edition, name: str) -> bool:
    """Whether a function can do without one of its arguments."""
    function = edition.program.own_functions.get(name)
    if function is None or function.signature.attr:
        return False
    return decode_attrs(function.encoded_attrs).keys().isdisjoint(FIXED_INTERFACE) and is_linked(edition.body(name))


def is_linked(graph: ResolvedGraph) -> bool:
    """Whether each input of a body names one tensor that is there."""
    return not (graph.diagnostics or graph.duplicates) and all(
        NOWHERE not in node.sources and len(node.sources) == sum(text[:1] != "^" for text in node.definition.inputs)
        for node in graph.nodes.values()
    )


def housekeeping(edition: Edition) -> set[str]:
    """The top-level nodes that may use a variable without counting as its writers or its readers.

    A model with an object graph is run through its signatures alone. In any other, a client may run any node by name,
    so only the nodes that initialize, save or restore are set aside.
    """
    graph = edition.program.main
    served = ancestors(graph, serving_roots(edition))
    if edition.objects.nodes:
        return graph.nodes.keys() - served
    collections = edition.model.meta.collection_def
    variables = (
        each for key in collections.keys() & set(VARIABLE_COLLECTIONS) for each in collections[key].bytes_list.value
    )
    initializers = {split_tensor_name(name)[0] for each in variables for name in names_of_variable(each)[1:]}
    read = {name for node in graph.nodes.values() for name, _ in node.sources}
    assignments = (node for node in graph.nodes.values() if Access.ASSIGN in node.traits and node.name not in read)
    idle = {
        node.name
        for node in assignments
        if node.name in initializers
        or node.name == f"{node.sources[0][0]}/Assign"
        or _is_restored(graph, node.sources[1])
    }
    saver = (graph.nodes[name] for name in ancestors(graph, saver_roots(edition)))
    return (idle | {node.name for node in saver if Trait.INLINED in node.traits}) - served


def _is_restored(graph: ResolvedGraph, port: Port) -> bool:
    node = graph.nodes.get(port[0])
    if node and Trait.COPY in node.traits:
        node = graph.nodes.get(node.sources[0][0])
    return node is not None and Trait.RESTORE in node.traits


def shared_variables(edition: Edition) -> set[str]:
    """The top-level variables that another node refers to by the same shared name."""
    bodies = [edition.graph.nodes, *(function.nodes for function in edition.graph.functions)]
    counts = Counter(_shared_name(node) for nodes in bodies for node in _variables(edition, nodes))
    return {node.name for node in _variables(edition, edition.graph.nodes) if counts[_shared_name(node)] > 1}


def _variables(edition: Edition, nodes: Iterable[Node]) -> Iterator[Node]:
    return (node for node in nodes if Makes.VARIABLE in edition.program.binder.bind(node).traits)


def _shared_name(node: Node) -> str:
    attr = node.attrs.get("shared_name")
    return str(attr.value) if attr and attr.value else node.name
