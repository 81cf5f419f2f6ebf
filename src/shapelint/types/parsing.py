"""Reading dims and conditions back from the Python expressions that they print as. Nothing is executed."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import TypeVar

from shapelint.errors import UsageError
from shapelint.types.conditions import MAYBE, Truth, all_of, any_of, eq, ge, gt, le, lt, ne, negation
from shapelint.types.dims import UNKNOWN, Dim, broadcast, floor_div, maximum, minimum, symbol
from shapelint.types.symbols import Symbol, SymbolKind

_T = TypeVar("_T")

_ARITHMETIC: dict[type[ast.operator], Callable[[Dim, Dim], Dim]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: floor_div,
    ast.Mod: lambda a, b: a - b * floor_div(a, b) if b != 0 else UNKNOWN,
}
_FUNCTIONS = {"min": minimum, "max": maximum, "broadcast": broadcast}
_COMPARISONS = {ast.Eq: eq, ast.NotEq: ne, ast.GtE: ge, ast.Gt: gt, ast.LtE: le, ast.Lt: lt}


def parse_dim(text: str) -> Dim:
    """The dim that ``text`` spells, such as ``(h + 1) // 2``. A ``?`` is `UNKNOWN`."""
    return _parse(text, "size", dim_of)


def parse_condition(text: str) -> Truth:
    """The condition that ``text`` spells, such as ``h % 8 == 0 or h <= 4``; a ``bool`` if no size affects it."""
    return _parse(text, "condition", _truth_of)


def _parse(text: str, what: str, evaluate: Callable[[ast.expr], _T]) -> _T:
    if not isinstance(text, str):
        raise UsageError(f"a {what} is written as a string, not as {text!r}")
    try:
        return evaluate(ast.parse(text.replace("?", "...").strip(), mode="eval").body)
    except UsageError as error:
        problem = str(error)
    except (SyntaxError, ValueError):
        problem = "it is not a Python expression"
    except (RecursionError, MemoryError):  # Python's parser raises either
        problem = "it is nested too deeply"
    raise UsageError(f"cannot read {text[:200]!r} as a {what}: {problem}")


def dim_of(tree: ast.expr) -> Dim:
    """The dim that a syntax tree stands for. An ellipsis is `UNKNOWN`."""
    match tree:
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            return number
        case ast.Constant(value=value) if value is ...:
            return UNKNOWN
        case ast.Name(id=name) if name not in _FUNCTIONS:
            return symbol(Symbol(name, SymbolKind.DATA) if re.fullmatch(r"_\d+", name) else name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -dim_of(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
            return _ARITHMETIC[type(op)](dim_of(left), dim_of(right))
        case ast.Call(func=ast.Name(id=name), args=[_, _, *_] as operands, keywords=[]) if name in _FUNCTIONS:
            return reduce(_FUNCTIONS[name], map(dim_of, operands))
    raise UsageError(f"'{ast.unparse(tree)}' is not made of integers, names, + - * // %, min, max and broadcast")


def _truth_of(tree: ast.expr) -> Truth:
    match tree:
        case ast.Constant(value=bool(truth)):
            return truth
        case ast.Constant(value=value) if value is ...:
            return MAYBE
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return negation(_truth_of(operand))
        case ast.BoolOp(op=op, values=parts):
            join = all_of if isinstance(op, ast.And) else any_of
            return join(*map(_truth_of, parts))
        case ast.Compare(left=first, ops=ops, comparators=rest) if all(type(op) in _COMPARISONS for op in ops):
            dims = [dim_of(each) for each in (first, *rest)]
            return all_of(*(_COMPARISONS[type(op)](a, b) for op, a, b in zip(ops, dims, dims[1:])))
    raise UsageError(f"'{ast.unparse(tree)}' is not a comparison, nor comparisons joined by and, or and not")
