"""The sets of dtypes that proofs are made for. That the op has a kernel for a dtype is checked apart from its proof."""

from shapelint.types import dtypes

INDICES = frozenset([dtypes.INT32, dtypes.INT64])
INTEGERS = INDICES | {dtypes.INT8, dtypes.INT16, dtypes.UINT8, dtypes.UINT16, dtypes.UINT32, dtypes.UINT64}
FLOATS = frozenset([dtypes.BFLOAT16, dtypes.FLOAT16, dtypes.FLOAT32, dtypes.FLOAT64])
COMPLEX = frozenset([dtypes.COMPLEX64, dtypes.COMPLEX128])
REALS = INTEGERS | FLOATS
NUMBERS = REALS | COMPLEX
PLAIN = NUMBERS | {dtypes.BOOL, dtypes.STRING}
"""All but handles, quantized types, and the floats and integers of less than the usual width."""
BOOLEANS = (False, True)
"""Both values of a flag."""
