"""Editing the top level of a graph or the body of a function."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from itertools import filterfalse

from shapelint.api.arguments import MessageOrText, to_message, to_type
from shapelint.api.body_reader import BodyReader
from shapelint.api.tensor_names import ShapeSpec, to_shape
from shapelint.checks.ways_in import called_function
from shapelint.errors import UsageError
from shapelint.graph import FunctionRef
from shapelint.graph.debug_info import record_origins
from shapelint.proto import Message
from shapelint.refiner import Pin, Port, ResolvedNode, Specialization, describe
from shapelint.refiner.incremental import Selection
from shapelint.rewriting.inline import Expansion, obstacle
from shapelint.types import TensorType, relax_all


class Body(BodyReader):
    """The nodes of a graph's top level or of one function, with their types, kept current through edits.

    An edit infers the node that it touches, and `propagate` carries the change downstream and to the callers. The graph
    may be faulty in between, and a node may name inputs that are added later. A call that raises `UsageError` changes
    nothing. Editing a function changes it for all its calls, even if this body shows the types of only one.

    A node is given as a ``NodeDef`` message of any protobuf pool, or as the text of one.
    """

    # Other bodies

    def callee(self, name: str, attr: str | None = None, index: int | None = None) -> Body:
        """The function that a node runs, with the types of that call. ``attr`` and ``index`` pick among several."""
        function = self._called_by(name, attr, index)
        return self._related(function, partial(self._calls_at, name, function), is_exact=False)

    def specializations(self) -> list[Body]:
        """One view of this body for each tuple of argument types. A fact that holds in all holds in every call."""
        count = len(self._select())
        return [self._related(self._function, partial(self._nth, at), is_exact=True) for at in range(count)]

    def _related(self, function: str | None, select: Selection, *, is_exact: bool) -> Body:
        return Body(self._workspace, function, select, is_exact=is_exact, contract=self._contract)

    # Nodes

    def add_node(self, node: MessageOrText) -> None:
        message = to_message(node, "NodeDef")
        if message.name in self or message.name in self._names.arguments:
            what = "a node" if message.name in self else "an argument"
            raise UsageError(f"{self._title} already has {what} '{message.name}'")
        self._state.put(self._function, self._workspace.archive.add_node(message.SerializeToString()))

    def replace_node(self, node: MessageOrText) -> None:
        """Replace the node that has the same name as ``node``. Types that `set_type` gave it still apply."""
        message = to_message(node, "NodeDef")
        self._existing(message.name)
        self._replace(message)

    def remove_node(self, name: str) -> None:
        self._state.remove(self._function, self._existing(name).name)

    def fuse(self, names: Sequence[str], node: MessageOrText) -> None:
        """Replace all the nodes in ``names`` with ``node``, which must have one of those names.

        ``node`` records the originals in its ``experimental_debug_info``, and takes over their control inputs. The
        originals are removed, unless something else still needs them.
        """
        message = to_message(node, "NodeDef")
        originals = [self._existing(name) for name in dict.fromkeys(names)]
        if message.name not in names:
            raise UsageError(f"'{message.name}' must take the name of one of the nodes that it replaces")
        record_origins(message, originals, self._function)
        controls = [text for each in originals for text in each.inputs if text[:1] == "^" and text[1:] not in names]
        message.input.extend([text for text in dict.fromkeys(controls) if text not in message.input])
        self._replace(message)
        self._remove_unused({each.name for each in originals} - {message.name})

    # Calls

    def inline(self, *names: str) -> None:
        """Replace a call with the body of its function. The new nodes' names start with the call's name.

        Control dependencies, devices and origins are kept. The node's name stays valid for fetches and control edges.
        Each use of this method goes through the whole body once, so pass all the calls together.
        """
        for name in names:
            if reason := self.inlining_obstacle(name):
                raise UsageError(f"'{name}' cannot be inlined: {reason}")
        taken, is_in_dataflow = {*self, *self._names.arguments}, self._has_dataflow()
        with self._workspace.keeping_agreement() if self._function is None else nullcontext():
            for name in dict.fromkeys(names):
                self._inline(name, taken, is_in_dataflow=is_in_dataflow)

    def inlining_obstacle(self, name: str) -> str | None:
        """The reason why `inline` would refuse this node, or ``None`` if it can be inlined."""
        call = self._resolved(name)
        called = called_function(call)
        if called is None or called.name not in self._state.functions:
            return "it is not a plain call of a function in the library"
        if called.name == self._function:
            return "it calls the function that it is in"
        if any(len(self._names.ports(text)) > 1 for text in self._texts_naming(name)):
            return "its outputs are read as a whole list"
        reason = obstacle(call, self._state.resolved(called.name))
        return reason and f"it calls '{called.name}', and {reason}"

    def _resolved(self, name: str) -> ResolvedNode:
        node = ResolvedNode(self._existing(name), self._state.bind(self._existing(name)))
        node.sources = tuple(port for tensor in self.inputs(name) for port in self._names.ports(tensor))
        return node

    def _inline(self, name: str, taken: set[str], *, is_in_dataflow: bool) -> None:
        call, called = self.node(name), called_function(self._resolved(name))
        assert called is not None
        callee, archive = self._state.resolved(called.name), self._workspace.archive
        expansion = Expansion(call, self._function, callee, archive, taken)
        expansion.expand(self.inputs(name), is_in_dataflow=is_in_dataflow)
        self._state.stop_following()
        for message in expansion.nodes():
            self._state.put(self._function, archive.add_node(message.SerializeToString()))
        outputs = {(name, index): self._as_input(output)[1] for index, output in enumerate(expansion.outputs)}
        read = {text: port for text in self._texts_naming(name) for port in self._names.ports(text)}
        self._respell(name, {text: outputs[port] for text, port in read.items() if port in outputs})
        is_fetchable = self._function is None or name in self._workspace.named_outside.get(self._function, ())
        if is_fetchable and expansion.outputs:
            self._respell(name, {f"^{name}": f"^{expansion.done}"})
        self.replace_node(expansion.remainder(is_fetchable=is_fetchable))

    def _has_dataflow(self) -> bool:
        samples = {node.op: node for node in self._draft.nodes.values()}
        return any(self._state.bind(node).role for node in samples.values())

    # Edges

    def redirect(self, tensor: str, replacement: str) -> None:
        """Rewire every use of ``tensor``, a function's results included, to ``replacement``.

        The producer of ``replacement`` is not rewired, so it may itself read ``tensor``.
        """
        old, (new, spelling) = self._port(tensor), self._as_input(replacement)
        texts = [text for text in self._texts_naming(old[0]) if old in self._names.ports(text)]
        if listed := [text for text in texts if len(self._names.ports(text)) > 1]:
            raise UsageError(f"'{tensor}' is read as part of the whole list '{listed[0]}'; replace that reader instead")
        self._respell(old[0], dict.fromkeys(texts, spelling), except_in=new[0])

    def set_return(self, output: str, tensor: str) -> None:
        """Make one of a function's outputs return another tensor."""
        function = self._draft.function
        if function is None or output not in [each.name for each in function.signature.output_arg]:
            raise UsageError(f"{self._title} has no output '{output}'")
        self._state.set_return(function.name, output, self._as_input(tensor)[1])

    # Types

    def set_shape(self, tensor: str, shape: ShapeSpec) -> None:
        """Merge ``shape`` into a tensor's inferred shape, now and whenever the tensor is inferred again."""
        self.set_type(tensor, TensorType(None, to_shape(shape)))

    def set_type(self, tensor: str, type: TensorType) -> None:
        """Like `set_shape`, but also for a value or a handle's content. In a function, it must hold in every call."""
        known = to_type(type)
        runs = self._runs() if self._function is None else self._state.runs(self._function)
        located = [(run, port) for run in runs if run.results and (port := self._locate(tensor, run))]
        if not located:
            raise UsageError(f"{self._title} has no tensor '{tensor}'")
        pin = Pin(*located[0][1], known, self._function)
        for run, port in located:
            if pin.merged(run.tensor(port)) is None:
                raise UsageError(f"'{tensor}' is {describe(run.tensor(port))}, so it cannot be {describe(known)}")
        self._state.pin(pin)

    def update_node(self, name: str, *, relax: bool = False) -> bool:
        """Combine the inputs that a node was inferred from with what its producers give now, and infer it again.

        By default the two describe the same tensors, so they are merged, and must not contradict each other. With
        ``relax`` they are two possibilities, as in two iterations of a loop, and the node covers both. Shapes, values
        and handle data are all combined. Returns whether the inputs changed.
        """
        self._existing(name)
        changes = {}
        for run, now in self._state.current_inputs(name, self._runs).items():
            before = run.results[name].inputs
            if len(before) != len(now):
                inputs = now
            elif relax:
                inputs = relax_all(before, now)
            else:
                inputs = tuple(_merged(name, index, *pair) for index, pair in enumerate(zip(before, now)))
            if inputs != before:
                changes[run] = inputs
        if changes:
            self._state.update(self._function, name, changes)
        return bool(changes)

    def propagate(self) -> list[str]:
        """Re-infer all that the edits affect, in every body. Returns the top-level nodes that changed, in order."""
        return self._state.propagate()

    # Helpers

    def _called_by(self, name: str, attr: str | None, index: int | None) -> str:
        node = self._existing(name)
        choices: dict[tuple[str | None, int | None], FunctionRef] = {}
        if node.op in self._state.functions:
            choices[None, None] = FunctionRef(node.op)
        for key, each in sorted(node.attrs.items()):
            if each.type == "func" and key[:1] != "_":
                choices[key, None] = each.value
            elif each.type == "list(func)":
                choices |= {(key, at): function for at, function in enumerate(each.value)}
        fitting = [function for (key, at), function in choices.items() if attr in (None, key) and index in (None, at)]
        if not choices:
            raise UsageError(f"'{name}' calls no function")
        if len(fitting) != 1:
            listed = (f"attr={key!r}" + ("" if at is None else f", index={at}") for key, at in choices)
            raise UsageError(f"say which function of '{name}' is meant: {' or '.join(listed)}")
        if fitting[0].name not in self._state.functions:
            raise UsageError(f"'{name}' calls '{fitting[0].name}', which is not in the graph's library")
        return fitting[0].name

    def _calls_at(self, name: str, function: str) -> list[Specialization]:
        self._existing(name)
        return self._state.callees(self._select, name, function)

    def _nth(self, index: int) -> list[Specialization]:
        if not (selected := self._select()[index : index + 1]):
            raise UsageError(f"{self._title} no longer runs in that way: ask for its specializations again")
        return selected

    def _port(self, tensor: str) -> Port:
        if (port := self._names.port(tensor)) is None:
            raise UsageError(f"{self._title} has no tensor '{tensor}'")
        return port

    def _as_input(self, tensor: str) -> tuple[Port, str]:
        port = self._port(tensor)
        if (spelling := self._names.spell(port)) is None:
            raise UsageError(f"the outputs of {self.op(port[0])} are not known, so no input can name '{tensor}'")
        return port, spelling

    def _texts_naming(self, producer: str) -> list[str]:
        """The inputs and the results that name a node or an argument, as they are written."""
        return [*self._draft.uses(producer), *self._draft.returns_of(producer).values()]

    def _replace(self, message: Message) -> None:
        """Replace a node and repair its consumers.

        In a function, an input includes the output's name, which may differ in the new op.
        """
        name, names = message.name, self._names
        read = {text: names.ports(text) for text in self._texts_naming(name)} if self._function else {}
        self._state.put(self._function, self._workspace.archive.add_node(message.SerializeToString()))
        broken = {text: ports[0] for text, ports in read.items() if len(ports) == 1 and not names.ports(text)}
        self._respell(name, {text: new for text, port in broken.items() if (new := names.spell(port))})

    def _respell(self, producer: str, texts: dict[str, str], except_in: str | None = None) -> None:
        changes: dict[str, dict[int, str]] = {}
        uses = self._draft.uses(producer) if texts else {}
        for old, new in texts.items():
            for reader, position in uses.get(old, ()):
                if reader != except_in:
                    changes.setdefault(reader, {})[position] = new
        for reader, inputs in changes.items():
            self._state.rewire(self._function, reader, inputs)
        for output, text in self._draft.returns_of(producer).items():
            if self._function and text in texts:
                self._state.set_return(self._function, output, texts[text])

    def _remove_unused(self, names: set[str]) -> None:
        names = set(filterfalse(self._is_root, names))
        while unused := [name for name in sorted(names) if not self._draft.is_mentioned(name)]:
            for name in unused:
                self.remove_node(name)
            names.difference_update(unused)


def _merged(name: str, index: int, before: TensorType, now: TensorType) -> TensorType:
    if (merged := before.merge(now)) is None:
        raise UsageError(f"input {index} of '{name}' was {before} and is now {now}: relax the two, or propagate")
    return merged
