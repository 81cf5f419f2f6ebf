"""Turning the variables that nothing writes into constants.

Each becomes a constant in the bodies that read it, and is no longer passed to them. A function that is given different
variables by different callers gets a *variant* for each.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from shapelint.formats.checkpoint_values import CheckpointValues
from shapelint.graph import Function, Node, decode_attrs
from shapelint.proto import Message
from shapelint.rewriting.body_edits import delete_at
from shapelint.rewriting.choice import Choice, captures
from shapelint.rewriting.edition import Edition, names_in, with_nodes
from shapelint.rewriting.frozen_body import FrozenBody, Variant
from shapelint.rewriting.prune import functions_named_outside, without_mentions
from shapelint.rewriting.reach import ancestors, saver_roots, serving_roots
from shapelint.rewriting.shapes import INPUT_SHAPES
from shapelint.rewriting.weights import Weights


def frozen(edition: Edition, choice: Choice, values: CheckpointValues) -> tuple[Edition, set[str]]:
    """The new edition, and the keys whose values it holds. Those of variables that nothing reads are not among them."""
    result, held = _Freezer(edition, values, choice.keys).frozen(choice.variables, choice.objects, choice.idle)
    return result, {key for key, common in choice.keys.items() if common in held}


class _Freezer:
    def __init__(self, edition: Edition, values: CheckpointValues, keys: Iterable[str]) -> None:
        self._edition = edition
        self._values = values
        self._dtypes = {key: dtype for key in keys if (dtype := values.tensors[key].dtype)}
        self._names: dict[Variant, str] = {}
        self._taken: set[str] = set()
        self._copies: Counter[str] = Counter()
        self._pending: list[Variant] = []

    def frozen(
        self, variables: Mapping[str, str], objects: Mapping[int, str], idle: set[str]
    ) -> tuple[Edition, set[str]]:
        edition, graph = self._edition, self._edition.program.main
        self._name_what_the_outside_calls(objects)
        top_level = FrozenBody(edition, graph, self._dtypes, self._name)
        top_level.freeze_top_level(variables, idle, ancestors(graph, saver_roots(edition)))
        nodes = top_level.edits.nodes(pinned=serving_roots(edition) | saver_roots(edition))
        variants = list(self._variants())
        bodies = [top_level, *(body for _, body, _ in variants)]
        keys = [key for body in bodies for key in body.constants.values()]
        weights = Weights(edition, self._values, keys, self._taken)
        functions = [
            self._function(variant, body, weights.fill(own, body.constants)) for variant, body, own in variants
        ]
        order = {name: at for at, name in enumerate(edition.program.own_functions)}
        functions.sort(key=lambda function: order.get(function.name, len(order)))
        result = edition.with_graph(weights.fill(nodes, top_level.constants), [*functions, *weights.holders()])
        result = self._with_metadata(result, objects, restores_nothing=top_level.restores_nothing)
        return without_mentions(result, {*variables, *top_level.edits.erased}), set(keys)

    # Variants

    def _name_what_the_outside_calls(self, objects: Mapping[int, str]) -> None:
        """These come first, so that they keep their names."""
        edition, functions = self._edition, self._edition.program.own_functions
        captured: dict[str, list[tuple[int, str]]] = {}
        for name, position, key in captures(edition, objects):
            captured.setdefault(name, []).append((position, key))
        mentioned = {
            name for each in functions.values() for name in names_in(decode_attrs(each.encoded_attrs).values())
        }
        for name in sorted((functions_named_outside(edition) | mentioned) & functions.keys()):
            self._name(Variant(name, tuple(captured.get(name, ()))))

    def _name(self, variant: Variant) -> str:
        if variant not in self._names:
            name = function = variant.function
            while name in self._taken or (name != function and name in self._edition.program.own_functions):
                self._copies[function] += 1
                name = f"{function}_frozen_{self._copies[function]}"
            self._names[variant] = name
            self._taken.add(name)
            self._pending.append(variant)
        return self._names[variant]

    def _variants(self) -> Iterator[tuple[Variant, FrozenBody, list[Node]]]:
        """Each that is called, and then the functions that nothing calls, whose own calls must stay valid."""
        edition = self._edition
        others = (Variant(name) for name in edition.program.own_functions if name not in self._taken)
        while self._pending or ((other := next(others, None)) and self._name(other)):
            variant = self._pending.pop()
            function = edition.program.own_functions[variant.function]
            body = FrozenBody(edition, edition.body(variant.function), self._dtypes, self._name)
            body.freeze_function(variant)
            pinned = {*function.control_returns.values(), *edition.looked_up.get(variant.function, ())}
            yield variant, body, body.edits.nodes(pinned)

    def _function(self, variant: Variant, body: FrozenBody, nodes: list[Node]) -> Function:
        function = self._edition.program.own_functions[variant.function]
        if not variant.arguments and not variant.is_saver and self._names[variant] == function.name:
            return with_nodes(function, nodes)
        header = self._edition.archive.header(function)
        header.signature.name = self._names[variant]
        outputs = [output.name for output in header.signature.output_arg]
        for output, port in zip(outputs, body.edits.graph.returns):
            if body.is_variable(port):
                del header.ret[output]
            elif spelling := body.edits.spell(port):
                header.ret[output] = spelling
        delete_at(header.signature.output_arg, [at for at, output in enumerate(outputs) if output not in header.ret])
        _drop_arguments(header, {position for position, _ in variant.arguments})
        return self._edition.function(header, nodes)

    # Metadata

    def _with_metadata(self, edition: Edition, objects: Mapping[int, str], *, restores_nothing: bool) -> Edition:
        if not objects and not restores_nothing:
            return edition
        metadata = edition.metadata()
        for concrete in metadata.object_graph_def.concrete_functions.values():
            concrete.bound_inputs[:] = [each for each in concrete.bound_inputs if each not in objects]
        if restores_nothing:
            metadata.ClearField("saver_def")
        return edition.with_metadata(metadata)


def _drop_arguments(header: Message, positions: set[int]) -> None:
    kept = [position for position in range(len(header.signature.input_arg)) if position not in positions]
    delete_at(header.signature.input_arg, positions)
    if INPUT_SHAPES in header.attr:
        delete_at(header.attr[INPUT_SHAPES].list.shape, positions)
    old = type(header)(arg_attr=header.arg_attr, resource_arg_unique_id=header.resource_arg_unique_id)
    header.ClearField("arg_attr")
    header.ClearField("resource_arg_unique_id")
    for now, was in enumerate(kept):
        if was in old.arg_attr:
            header.arg_attr[now].CopyFrom(old.arg_attr[was])
        if was in old.resource_arg_unique_id:
            header.resource_arg_unique_id[now] = old.resource_arg_unique_id[was]
