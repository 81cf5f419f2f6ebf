"""From the name of a tensor in one body to its producer and port, and back."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from shapelint.graph import CONTROL, Node, split_tensor_name
from shapelint.graph.draft import Draft
from shapelint.refiner import Port
from shapelint.rules import BoundOp
from shapelint.rules.binding import Ports

_IN_FUNCTION = re.compile(r"(?P<producer>[^:]+)(?::(?P<output>[^:\d][^:]*))?(?::(?P<index>[0-9]{1,18}))?")
_LIST_ELEMENT = re.compile(r"\[(\d+)\]$")


@lru_cache(maxsize=4096)
def _parts_of(text: str) -> tuple[str, ...]:
    """The producer, the output and the index that an input in a function names. A pass asks about each many times."""
    match = _IN_FUNCTION.fullmatch(text)
    return match.groups() if match else ()


class PortNames:
    """At top level an input is ``node:1``. In a function it is ``argument`` or ``node:output:0``.

    A function's argument counts as a producer here, with a port for each tensor if it is a list.
    """

    def __init__(self, draft: Draft, bind: Callable[[Node], BoundOp], arguments: Ports | None) -> None:
        self.draft = draft
        self._bind = bind
        self.arguments = arguments.spans if arguments else {}

    def port(self, tensor: str) -> Port | None:
        """The tensor that a user names, as in an input or as in a report. A bare node stands for its first output."""
        ports = self.ports(_LIST_ELEMENT.sub(r":\1", tensor) if self.arguments else tensor)
        return ports[0] if ports and ports[0][1] != CONTROL else None

    def ports(self, text: str) -> list[Port]:
        """The tensors that an input names, which in a function may be a whole list. Empty if it names nothing."""
        if text.startswith("^") or self.draft.function is None:
            port = (text, 0) if text in self.draft.nodes else split_tensor_name(text)
            return [port] if self._has(*port) else []
        if not (parts := _parts_of(text)):
            return []
        producer, output, index = parts
        if producer in self.arguments and not output:
            ports = range(self.count(producer) or 0)
        elif producer not in self.draft.nodes:
            return []
        elif not output:
            return [(producer, int(index or 0))] if self._has(producer, int(index or 0)) else []
        else:
            outputs = self._outputs(producer)
            ports = range(*outputs.spans.get(output, (0, 0))) if outputs else range(0)
        return [(producer, port) for port in (ports if index is None else ports[int(index) : int(index) + 1])]

    def spell(self, port: Port) -> str | None:
        """How an input names a tensor. ``None`` in a function if its op's outputs are not known."""
        producer, index = port
        if self.draft.function is None:
            return f"{producer}:{index}" if index else producer
        if producer in self.arguments:
            return producer if self.count(producer) == 1 else f"{producer}:{index}"
        outputs = self._outputs(producer)
        return f"{producer}:{outputs.spell(index)}" if outputs and index < len(outputs.dtypes) else None

    def count(self, producer: str) -> int | None:
        """The number of a producer's outputs; ``None`` if its op is not known."""
        if producer in self.arguments:
            return len(range(*self.arguments[producer]))
        outputs = self._outputs(producer)
        return len(outputs.dtypes) if outputs else None

    def _has(self, node: str, index: int) -> bool:
        if node not in self.draft.nodes:
            return False
        outputs = self._outputs(node)
        return outputs is None or index < len(outputs.dtypes)

    def _outputs(self, node: str) -> Ports | None:
        return self._bind(self.draft.nodes[node]).outputs
