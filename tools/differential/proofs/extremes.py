"""The values at which kernels tend to break, for each dtype and each kind of attr."""

import math
import sys
from typing import Any

from shapelint import DType

DTYPES = tuple(map(DType.named, [
    "bool", "string", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "float16", "bfloat16", "float32", "float64", "complex64", "complex128",
    "qint8", "quint8", "qint16", "quint16", "qint32", "float8_e5m2", "float8_e4m3fn", "int4", "uint4",
]))  # fmt: skip
"""Those that are tried, as far as an attr allows them."""

LARGE_SIZES = (129, 257, 32_769, 65_537)
"""Each is just past what a narrow index can reach."""

INTS = (-(2**63), -(2**31), -100, -3, -2, -1, 0, 1, 2, 3, 4, 5, 8, 17, 101, 256, 65_536, 2**31 - 1, 2**31, 2**63 - 1)
FLOATS = (math.nan, math.inf, -math.inf, 3e38, -3e38, -1.0, 0.0, 1e-38, 0.5, 1.0, 1.5, 100.0)

_GREATEST_FLOATS = {"float16": 65504.0, "float64": sys.float_info.max, "complex128": sys.float_info.max}
_TEXTS = (b"", b" ", b"\xff\xfe", b"\0", "\u00e9\u4e16".encode(), b"-1", b"9" * 30, b"a,b c" * 60)
_WORDS = {
    "bad_indices_policy": ("DEFAULT", "ERROR", "IGNORE"),
    "compression_type": ("ZLIB", "GZIP"),
    "dct_method": ("INTEGER_FAST", "INTEGER_ACCURATE"),
    "encoding": ("UTF-8", "utf-8", "UTF-16-BE"),
    "equation": ("ii->i", "i->ii", "ij->", "...i->i", "ij,jk->ik", "ij,ij->", "...ij,...jk->...ik", "ii,ij->j"),
    "fill": ("0", " ", "-", "+", "#"),
    "fill_mode": ("CONSTANT", "REFLECT", "WRAP", "NEAREST"),
    "fused_ops": ("BiasAdd", "Relu", "Relu6", "Elu", "LeakyRelu", "Add", "FusedBatchNorm", "Tanh", "GeluExact"),
    "input_encoding": ("UTF-8", "UTF-16-BE", "US-ASCII"),
    "interpolation": ("NEAREST", "BILINEAR"),
    "kernel_type": ("lanczos1", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"),
    "pattern": ("(", "a*", "(?=a)", r"(a)\1", "a{1001}", r"\pL"),
    "rewrite": (r"\0", r"\3", "\\"),
    "template": ("%s", "%s %s"),
}
"""What the string attrs of these names may mean, where a signature lists no choices."""


def words(attr: str) -> tuple[str, ...]:
    return (*_WORDS.get(attr, ()), "", "x", "other", "\u00e9")


def limits(dtype: DType) -> tuple[int, int]:
    """The least and the greatest number of an integer or quantized dtype."""
    least = 0 if "uint" in dtype.name else -(2 ** (dtype.bits - 1))
    return least, least + 2**dtype.bits - 1


def elements(dtype: DType) -> tuple[Any, ...]:
    match dtype.kind:
        case "bool":
            return False, True
        case "string":
            return _TEXTS
        case "float" | "complex":
            greatest = _GREATEST_FLOATS.get(dtype.base.name, 3e38)
            return math.nan, math.inf, -math.inf, greatest, -greatest, 0.0, -1.0, 1e-38
    least, greatest = limits(dtype)
    return least, greatest, max(least, -1), 0


def converted(element: Any, dtype: DType) -> Any:
    """The element of ``dtype`` that stands in for one of any dtype."""
    if dtype.kind == "string":
        return element if isinstance(element, bytes) else b"1"
    number = 1 if isinstance(element, bytes) else element
    if dtype.kind == "bool":
        return bool(number)
    if dtype.kind in ("float", "complex"):
        return float(number)
    least, greatest = limits(dtype)
    return 0 if math.isnan(number) else math.ceil(min(max(number, least), greatest))
