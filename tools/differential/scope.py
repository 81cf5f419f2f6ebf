"""Which ops are run: those that only compute, from tensors and variables."""

import re

from shapelint.registry import REQUIRED, OpDef, Registry, kernels
from shapelint.types import dtypes

_OUTSIDE = re.compile(r"file|path|pattern|prefix|url|address|device|dir$|_source|token|module|target|tensor_name")
"""In the name of an input or an attr, a sign that the op reaches beyond its tensors."""
_NOT_COMPUTATION = re.compile(
    r"Abort|Assert|Print|Placeholder|^_?(Device)?(Arg|Retval)$|Collective|Nccl|TPU|DTensor|Dataset|Iterator|Reader"
    r"|Enter$|Exit$|NextIteration|SessionHandle|SessionTensor|Send|Recv|SparseCore|XlaSparse|XlaSpmd|Risc|^_Mkl"
    r"|^(Un)?[bB]atch(Grad)?$|Stage|Barrier|Queue|Accumulator|Table|ScopedAllocator|ImmutableConst|CheckPinned"
)
_HARMLESS_STATE = re.compile(r"Random|Truncated|Multinomial|Sampler|^Resource|Variable|^Stateful|Rng|Crop|Distorted")
_ONLY_COMPUTES = re.compile(
    r"InTopK(V2)?|StaticRegex\w+|CTCBeamSearchDecoder|CheckNumerics(V2)?|DeepCopy|Empty|GuaranteeConst"
)
"""Ops that the signs above would leave out by mistake."""


def device_for(op: OpDef) -> str | None:
    """The device that ``op`` is run on, if it is run at all."""
    if _ONLY_COMPUTES.fullmatch(op.name):
        return "CPU"
    names = [part.name for part in (*op.inputs, *op.attrs)]
    if (
        Registry().definition(op.name).shape is None
        or op.removed_in
        or _NOT_COMPUTATION.search(op.name)
        or any(map(_OUTSIDE.search, names))
        or (op.is_stateful and not _HARMLESS_STATE.search(op.name))
        or any(arg.dtype is dtypes.VARIANT for arg in op.inputs)
        or any(attr.type in ("func", "list(func)", "tensor") and attr.default is REQUIRED for attr in op.attrs)
    ):
        return None
    if kernels.groups(op.name, "CPU"):
        return "CPU"
    return "XLA_CPU" if op.name.startswith("Xla") else None
