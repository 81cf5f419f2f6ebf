"""Tensor types as tests write them: ``dtype[dims]={elements}``, or ``dtype<kind(length): parts>`` for a handle."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from shapelint.errors import UsageError
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Element,
    Handle,
    Ratio,
    Shape,
    TensorType,
    dtypes,
    known_value,
)
from shapelint.types.parsing import dim_of, parse_dim

_TENSOR = re.compile(
    r"""(?x) \s* (?P<dtype>\w+)? \s* (?:\[(?P<dims>.*?)\])? \s*
    (?: =\s* (?:\{(?P<elements>.*)\} | (?P<scalar>.+?))
      | <\s* (?P<kind>\w[\w ]*?) \s* (?:\((?P<length>[^:]*)\))? \s* (?::(?P<parts>.*))?>
    )? \s*"""
)
_SEPARATORS = re.compile(r"""'[^']*'|"[^"]*"|[<>;]""")


def parse_tensors(text: str) -> list[TensorType]:
    """The tensors of a list that is separated by ``;``, as the parts within a handle are too."""
    tensors, start, depth = [], 0, 0
    for mark in _SEPARATORS.finditer(text):
        depth += {"<": 1, ">": -1}.get(mark[0], 0)
        if mark[0] == ";" and not depth:
            tensors.append(_parse_tensor(text[start : mark.start()]))
            start = mark.end()
    return [*tensors, _parse_tensor(text[start:])] if text.strip() else []


def _parse_tensor(text: str) -> TensorType:
    match = _TENSOR.fullmatch(text)
    if not match or (match["dtype"] and not dtypes.named(match["dtype"])):
        raise UsageError(f"cannot read the tensor {text!r}")
    listed = match["elements"] if match["scalar"] is None else match["scalar"]
    elements = None if listed is None else _parse_elements(listed)
    if match["dims"] is not None:
        shape = UNKNOWN_SHAPE if match["dims"] == "..." else Shape.of(_parse_elements(match["dims"]))
    elif match["kind"] or match["scalar"]:
        shape = SCALAR
    else:
        shape = UNKNOWN_SHAPE if elements is None else Shape(len(elements))
    if elements is not None and shape.size != len(elements):
        raise UsageError(f"the tensor {text!r} has {len(elements)} elements, which is not its size")
    handle = None
    if match["kind"]:
        length = parse_dim(match["length"]) if match["length"] else UNKNOWN
        handle = Handle(match["kind"], tuple(parse_tensors(match["parts"] or "")), length=length)
    value = None if elements is None else known_value(elements)
    return TensorType(dtypes.named(match["dtype"] or ""), shape, value, handle)


def _parse_elements(text: str) -> list[Element]:
    try:
        tree = ast.parse(f"[{text.replace('?', '...')}]", mode="eval").body
    except SyntaxError:
        tree = None
    if not isinstance(tree, ast.List):
        raise UsageError(f"cannot read {text!r} as sizes or elements")
    return list(map(_element_of, tree.elts))


def _element_of(tree: ast.expr) -> Element:
    match tree:
        case ast.Constant(value=str(text)):
            return text.encode()
        case ast.Constant(value=bool() | float() | bytes()) | ast.UnaryOp(operand=ast.Constant(value=float())):
            return ast.literal_eval(tree)
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            return Ratio(_element_of(left), _element_of(right))
    return dim_of(tree)


def show(tensors: Sequence[TensorType]) -> str:
    return "; ".join(map(_show_tensor, tensors))


def _show_tensor(tensor: TensorType) -> str:
    text, handle = f"{tensor.dtype or ''}{tensor.shape}", tensor.handle
    if tensor.value is not None:
        return f"{text}={{{', '.join(map(repr, tensor.value))}}}"
    if handle is None:
        return text
    length = "" if handle.length is UNKNOWN else f"({handle.length})"
    parts = f": {show(handle.parts)}" if handle.parts else ""
    return f"{text}<{handle.kind}{length}{parts}>"


def as_written(have: TensorType, want: TensorType) -> TensorType:
    """Of ``have``, its shape and whatever else ``want`` states, so that the two can be compared."""
    handle = None
    if have.handle and want.handle:
        parts = have.handle.parts
        if len(parts) == len(want.handle.parts):
            parts = tuple(map(as_written, parts, want.handle.parts))
        length = UNKNOWN if want.handle.length is UNKNOWN else have.handle.length
        handle = Handle(have.handle.kind, parts if want.handle.parts else (), length=length)
    return TensorType(want.dtype and have.dtype, have.shape, None if want.value is None else have.value, handle)
