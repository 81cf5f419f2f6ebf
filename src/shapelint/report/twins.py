"""Signatures that a client cannot tell apart, as Keras 3's ``serve`` and ``serving_default``."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from shapelint.checks import Finding
from shapelint.graph import Model, Node
from shapelint.graph.signatures import read_signatures


def twin_signatures(model: Model) -> dict[str, str]:
    """For each signature, the first that declares the same names, dtypes and shapes."""
    first: dict[object, str] = {}
    twins = {}
    for key, signature in read_signatures(model).items():
        declared = tuple(tuple((each.label, each.dtype, each.shape) for each in side) for side in signature)
        twins[key] = first.setdefault(declared, key)
    return twins


def without_twins(model: Model, findings: Iterable[Finding]) -> Iterator[Finding]:
    """``findings``, keeping only the first of those that repeat one fault in twin signatures."""
    twins = twin_signatures(model)
    parts: dict[str, tuple[object, ...]] = {}  # what each top-level node is to its signature
    for key, signature in read_signatures(model).items():
        for side, entries in enumerate(signature):
            for entry in entries:
                parts.setdefault(entry.port[0], (twins[key], side, entry.label))
    said: dict[object, str] = {}
    for finding in findings:
        diagnostic, node, function, instance, _ = finding
        name = node.name if isinstance(node, Node) else node or ""
        outermost = instance.outermost.node.name if instance and instance.outermost.function_name is None else name
        part = parts.get(outermost) if isinstance(node, Node) else twins.get(name)
        inner = (re.sub(r"_\d+$", "", function), name) if function else None  # each trace has another number
        claim = (part, inner, diagnostic.severity, diagnostic.code, diagnostic.message)
        if part is None or (function and not instance) or said.setdefault(claim, outermost) == outermost:
            yield finding
