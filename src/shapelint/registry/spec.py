"""TensorFlow's spec strings, such as ``values: N * T`` and ``N: int >= 2``: reading them and writing them."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from shapelint.errors import DeclarationError
from shapelint.graph import Attr, Constant, FunctionRef
from shapelint.graph.attrs import decode_value
from shapelint.proto.text import TextError, parse_text
from shapelint.registry.op_def import REQUIRED, ArgDef, AttrDef
from shapelint.types import DType, Shape, dtypes

_NAME = r"[A-Za-z_]\w*"
_ARG = re.compile(rf"\s*({_NAME})\s*:\s*(Ref\s*\()?\s*(?:({_NAME})\s*\*\s*)?({_NAME})\s*(?(2)\))\s*", re.ASCII)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTR = re.compile(
    rf"""\s*(?P<name>{_NAME})\s*:\s*
    (?P<list>list\s*\()?\s*(?:(?P<base>\w+)|\{{(?P<choices>(?:{_QUOTED}|[^{{}}'"])*)\}})\s*(?(list)\))\s*
    (?:>=\s*(?P<minimum>-?\d{{1,18}})\s*)?
    (?:=(?P<default>.*))?""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_CHOICE = re.compile(rf"\s*({_QUOTED}|\w+)\s*(?:,|$)")

_FIELD_OF_TYPE = {
    "string": "s", "int": "i", "float": "f", "bool": "b", "type": "type", "shape": "shape", "tensor": "tensor",
    "func": "func",
}  # fmt: skip
_QUANTIZED = "qint8 quint8 qint32 qint16 quint16"
_REAL = "float double int32 uint8 int16 int8 int64 bfloat16 uint16 half uint32 uint64"
_NUMBER = f"{_REAL} complex64 complex128 {_QUANTIZED}"
_TYPE_CLASSES = {
    "quantizedtype": _QUANTIZED,
    "realnumbertype": _REAL,
    "realnumerictype": _REAL,
    "numbertype": _NUMBER,
    "numerictype": _NUMBER,
}


def parse_arg(spec: str, attrs: Mapping[str, AttrDef]) -> ArgDef:
    """An input or output, whose type and count may name some of ``attrs``."""
    match = _ARG.fullmatch(spec)
    if not match:
        raise DeclarationError(f"cannot read {spec!r}: expected 'name: T', 'name: N * T' or 'name: Ref(T)'")
    name, ref, count, element = match.groups("")
    if count and (count not in attrs or attrs[count].type != "int"):
        raise DeclarationError(f"in {spec!r}, the count {count!r} is not an int attr")
    if (dtype := dtypes.named(element)) and not dtype.is_ref:
        return ArgDef(name, dtype=dtype, number_attr=count, is_ref=bool(ref))
    if element not in attrs:
        raise DeclarationError(f"in {spec!r}, {element!r} is neither a dtype nor an attr")
    if attrs[element].type == "type":
        return ArgDef(name, type_attr=element, number_attr=count, is_ref=bool(ref))
    if attrs[element].type == "list(type)" and not count:
        return ArgDef(name, type_list_attr=element, is_ref=bool(ref))
    raise DeclarationError(f"in {spec!r}, attr {element!r} is a {attrs[element].type}, where a type is needed")


@lru_cache(maxsize=2048)
def parse_attr(spec: str) -> AttrDef:
    match = _ATTR.fullmatch(spec)
    if not match:
        raise DeclarationError(f"cannot read {spec!r}: expected 'name: type', then maybe '>= minimum' and '= default'")
    base = match["base"]
    allowed: tuple[Any, ...] = ()
    if base is None or base in _TYPE_CLASSES:
        allowed = _parse_choices(base or match["choices"], spec)
        base = "string" if isinstance(allowed[0], str) else "type"
    elif base not in _FIELD_OF_TYPE:
        raise DeclarationError(f"in {spec!r}, {base!r} is not one of {', '.join(_FIELD_OF_TYPE)}")
    minimum = None if match["minimum"] is None else int(match["minimum"])
    is_list = match["list"] is not None
    if minimum is not None:
        bounds_a_length = is_list and minimum >= 0
        bounds_an_int = not is_list and base == "int"
        if not (bounds_a_length or bounds_an_int):
            raise DeclarationError(f"in {spec!r}, only an int or a list's length can have that minimum")
    default = REQUIRED if match["default"] is None else _parse_value(base, match["default"].strip(), is_list, spec)
    return AttrDef(match["name"], f"list({base})" if is_list else base, default, minimum, allowed)


def check_default(attr: AttrDef) -> None:
    if attr.default is not REQUIRED and (problem := attr.problem_with(Attr(attr.name, attr.type, attr.default))):
        raise DeclarationError(f"the default of attr {attr.name!r} {problem}")


def _parse_choices(text: str, spec: str) -> tuple[Any, ...]:
    words = _CHOICE.findall(text)
    quoted = [word for word in words if word[0] in "'\""]
    leftover = _CHOICE.sub("", text).strip()
    is_mixed = 0 < len(quoted) < len(words)
    if not words or leftover or is_mixed:
        raise DeclarationError(f"in {spec!r}, the braces must hold dtypes, or else quoted strings, between commas")
    if quoted:
        return tuple(_parse_value("string", word, False, spec) for word in words)
    names = [name for word in words for name in _TYPE_CLASSES.get(word, word).split()]
    allowed = list(map(dtypes.named, names))
    if None in allowed:
        raise DeclarationError(f"in {spec!r}, {names[allowed.index(None)]!r} is not a dtype")
    return tuple(dict.fromkeys(allowed))


def _parse_value(base: str, text: str, is_list: bool, spec: str) -> Any:
    """A default, which is written in the protobuf text format."""
    field = f"{_FIELD_OF_TYPE[base]}: {text}\n"
    value = _parse_attr_value(f"list {{ {field} }}" if is_list else field)
    if value is None or is_list != text.startswith("[") or value.type not in (base, "list", f"list({base})"):
        raise DeclarationError(f"in {spec!r}, {text!r} is not a valid {f'list({base})' if is_list else base}")
    return value.value


@lru_cache(maxsize=512)
def _parse_attr_value(text: str) -> Attr | None:
    try:
        return decode_value("", parse_text(text, "AttrValue"))
    except TextError:
        return None


def spell_arg(arg: ArgDef) -> str:
    element = _spell_dtype(arg.dtype) if arg.dtype else arg.type_attr or arg.type_list_attr
    counted = f"{arg.number_attr} * {element}" if arg.number_attr else element
    return f"{arg.name}: Ref({counted})" if arg.is_ref else f"{arg.name}: {counted}"


def spell_attr(attr: AttrDef) -> str:
    text = attr.type
    if attr.allowed:
        choices = "{" + ", ".join(_spell_choices(attr.allowed)) + "}"
        text = f"list({choices})" if text.startswith("list") else choices
    minimum = "" if attr.minimum is None else f" >= {attr.minimum}"
    default = "" if attr.default is REQUIRED else f" = {_spell_value(attr.default)}"
    return f"{attr.name}: {text}{minimum}{default}"


def _spell_dtype(dtype: DType) -> str:
    return dtype.enum_name.removeprefix("DT_").lower()


def _spell_choices(allowed: tuple[Any, ...]) -> list[str]:
    if not isinstance(allowed[0], DType):
        return list(map(_spell_value, allowed))
    names = list(dict.fromkeys(map(_spell_dtype, allowed)))
    for group in ("numbertype", "realnumbertype", "quantizedtype"):
        if (members := set(_TYPE_CLASSES[group].split())) <= set(names):
            names = [group, *(name for name in names if name not in members)]
    return names


def _spell_value(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():  # the shortest decimal that names the same float32
            spellings = (f"{value:.{digits}g}" for digits in range(6, 10))
            return next(text for text in spellings if struct.pack("f", float(text)) == struct.pack("f", value))
        case str():
            return repr(value.encode(errors="surrogateescape")).removeprefix("b")
        case DType():
            return value.enum_name
        case Shape() if value.rank is None:
            return "{ unknown_rank: true }"
        case Shape():
            return "{ " + "".join(f"dim {{ size: {dim if isinstance(dim, int) else -1} }} " for dim in value) + "}"
        case Constant():
            return "{ " + " ".join(str(value.proto).split()) + " }"
        case FunctionRef():
            return f"{{ name: {_spell_value(value.name)} }}"
        case tuple():
            return f"[{', '.join(map(_spell_value, value))}]"
    return str(value)
