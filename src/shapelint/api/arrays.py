"""The arrays and tensors among ``feeds``: their known values, and whether their dtypes are accepted."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from shapelint.checks import Finding
from shapelint.diagnostics import Code, run_error
from shapelint.errors import UsageError
from shapelint.refiner import Pin, Port, Program
from shapelint.types import MAX_VALUE_SIZE, Attained, DType, TensorType, ValueRange, dtypes

_BYTE = 8
_CONVERTIBLE = {"bool": "b", "int": "iu", "uint": "iu", "float": "fiuV", "complex": "cfiu", "string": "SUTO"}
"""For each kind of dtype, the NumPy dtype kinds that TensorFlow converts to it."""


def is_array(given: object) -> bool:
    return hasattr(given, "__array__")


def as_array(given: Any) -> Any:
    try:
        return given.__array__()
    except Exception as error:  # each library has its own exception, as for a traced tensor
        raise UsageError(f"a feed is a {type(given).__name__} whose elements cannot be read") from error


def dtype_of(array: Any) -> DType | None:
    return dtypes.STRING if array.dtype.kind in _CONVERTIBLE["string"] else dtypes.named(array.dtype.name)


class FedArrays(NamedTuple):
    program: Program
    arrays: Mapping[Port, tuple[str, Any]]
    """For each fed port, the name that the user gave and the array."""

    def pins(self) -> Iterator[Pin]:
        """Integers may be sizes or indices, so they are followed through the graph."""
        for port, (_, array) in self.arrays.items():
            dtype = self._dtype_at(port)
            if not (dtype and dtype.is_integer and array.dtype.kind in "iu" and array.size):
                continue
            ends = int(array.min()), int(array.max())
            if any(dtype.wrap(end) != end for end in ends):
                if dtype.bits < _BYTE:
                    continue
                array = array.astype(dtype.base.name)  # TensorFlow lets the elements wrap around too
                ends = int(array.min()), int(array.max())
            if array.size <= MAX_VALUE_SIZE:
                yield Pin(*port, TensorType(value=tuple(array.ravel().tolist())))
            else:
                yield Pin(*port, TensorType(range=ValueRange.between(*ends, Attained.ALWAYS)))

    def findings(self) -> Iterator[Finding]:
        for port, (name, array) in self.arrays.items():
            dtype = self._dtype_at(port)
            if dtype and dtype.kind in _CONVERTIBLE and array.dtype.kind not in _CONVERTIBLE[dtype.kind]:
                found = "strings" if array.dtype.kind in _CONVERTIBLE["string"] else array.dtype.name
                error = run_error(Code.DTYPE_MISMATCH, f"'{name}' is fed {found}, but the graph takes {dtype}")
                yield Finding(error, self.program.main.nodes[port[0]].definition)

    def _dtype_at(self, port: Port) -> DType | None:
        outputs = self.program.main.nodes[port[0]].op.outputs
        return outputs.dtypes[port[1]] if outputs else None
