"""Keeping an edited function from being taken for the one that it was made from.

TensorFlow's optimizer swaps a function for any other that implements the same interface. In Python, it chooses among
the functions of every model that the process has loaded. So an edited copy and its source could run each other's code.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from shapelint.formats.files import digest
from shapelint.graph import Function
from shapelint.graph.graph import IMPLEMENTS
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.reach import closure

_SUFFIX_BYTES = 8


def with_own_interfaces(edition: Edition, source: Edition) -> Edition:
    """``edition``, with a new name for each of the source's interfaces whose functions have changed."""
    earlier = _implementations(source)
    renamed: dict[str, Function] = {}
    for interface, functions in _implementations(edition, source).items():
        suffix = _fingerprint(edition, functions)
        if interface in earlier and suffix != _fingerprint(source, earlier[interface]):
            # Lite's converter knows an LSTM by how the name begins.
            renamed |= {each.name: _implementing(edition, each, f"{interface}_{suffix}") for each in functions}
    return edition.with_functions(renamed) if renamed else edition


def _implementations(edition: Edition, source: Edition | None = None) -> dict[str, list[Function]]:
    """The functions of each interface. One that ``source`` has too goes by the interface that it has there."""
    originals = source.program.own_functions if source else {}
    found = defaultdict(list)
    for function in edition.graph.functions:
        if function.implements:
            found[originals.get(function.name, function).implements or function.implements].append(function)
    return found


def _fingerprint(edition: Edition, functions: Iterable[Function]) -> str:
    """A digest of what the functions compute, with all that they call."""
    library = edition.program.own_functions

    def callees(name: str) -> list[str]:
        return [callee for node in library[name].nodes for callee in edition.functions_named_by(node)]

    parts = []
    for name in sorted(closure((each.name for each in functions), callees)):
        function = library[name]
        parts += [repr((name, sorted(function.returns.items()))).encode(), *map(edition.archive.node, function.nodes)]
        parts += sorted(entry for entry in function.encoded_attrs if IMPLEMENTS.encode() not in entry)
    return digest(parts)[:_SUFFIX_BYTES].hex()


def _implementing(edition: Edition, function: Function, interface: str) -> Function:
    if function.implements == interface:
        return function
    header = edition.archive.header(function)
    header.attr[IMPLEMENTS].s = interface.encode(errors="surrogateescape")
    return edition.function(header, function.nodes)
