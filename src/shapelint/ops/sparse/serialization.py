"""Packing sparse tensors into strings, variants or handles, and unpacking batches of those."""

from functools import partial

from shapelint.ops.common.coverage import PLAIN
from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.sizes import at_least, exactly, fresh_if_unknown
from shapelint.ops.common.sparse import Sparse, check_indices, prove_valid, sparse_input, sparse_result
from shapelint.registry import ALL, Output, Outputs, Proof, Results, Unprovable, any_value, define, defines, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Handle, Shape, TensorType, dtypes, ge

_PARTS = 3
_KIND = "sparse tensor"
_PACKED: dict[str, Coverage] = {"T": PLAIN, "out_type": any_value}
_MAPPED = {"T": PLAIN, "container": [""], "shared_name": [""]}

# Packing


def _packed(batch: Shape, out_type: DType, values: TensorType, dense: Shape) -> Output:
    """A ``batch`` of packed sparse tensors. As variants, their handle has the values and the dense shape of each."""
    if out_type is not dtypes.VARIANT or dense.rank is None:
        return batch + Shape(_PARTS)
    return TensorType(None, batch + Shape(_PARTS), handle=Handle(_KIND, (values, TensorType(values.dtype, dense))))


@defines("SerializeSparse", proof=Proof(data=ALL, covers=_PACKED))
def serialize(
    c: InferenceContext, sparse_indices: Input, sparse_values: Input, sparse_shape: Input, out_type: DType
) -> Output:
    """The kernel does not check that the sizes of the three tensors agree."""
    entries, _ = sparse_indices.ranked(2)
    sparse_values.ranked(1)
    sparse_shape.ranked(1)
    shape = spelt_shape(c, sparse_shape)
    is_valid = shape.rank is not None and all(ge(size, 0) is not False for size in shape)
    values = TensorType(sparse_values.dtype, Shape(entries))
    return _packed(SCALAR, out_type, values, shape if is_valid else UNKNOWN_SHAPE)


@defines("AddSparseToTensorsMap", proof=Proof(data="sparse_indices sparse_values", covers=_MAPPED))
def add_to_map(c: InferenceContext, sparse: Sparse = derived(sparse_input)) -> Shape:
    sparse.checked_shape(c)
    return SCALAR


def _prove_rows(c: InferenceContext, results: Results, sparse: Sparse = derived(sparse_input)) -> None:
    prove_valid(c, sparse, ordered=True)


@defines(
    "AddManySparseToTensorsMap", proof=Proof(data="sparse_indices sparse_values", covers=_MAPPED, check=_prove_rows)
)
def add_rows_to_map(c: InferenceContext, sparse: Sparse = derived(sparse_input)) -> Shape:
    at_least(c, sparse.rank, 2, "the rank of a batch of sparse tensors")
    check_indices(c, sparse.indices, sparse.checked_shape(c), ordered=True)
    return Shape(sparse.shape[0])


@defines("SerializeManySparse", proof=Proof(data="sparse_indices sparse_values", covers=_PACKED, check=_prove_rows))
def serialize_rows(
    c: InferenceContext, out_type: DType, sparse: Sparse = derived(sparse_input), rows: Shape = derived(add_rows_to_map)
) -> Output:
    return _packed(rows, out_type, TensorType(sparse.values.dtype, Shape(UNKNOWN)), sparse.shape[1:])


# Unpacking


def _unpacked(c: InferenceContext, handle: Handle | None, batch: Shape) -> Outputs:
    """The rank of the first sparse tensor decides that of the result, so there must be one."""
    at_least(c, batch.size, 1, "the number of sparse tensors")
    if handle is None or handle.kind != _KIND:
        return sparse_result(c.fresh(), UNKNOWN_SHAPE, c.fresh())
    values, dense = handle.parts
    entries: Dim = batch.size * values.shape[0]
    return sparse_result(fresh_if_unknown(c, entries), batch + dense.shape)


def deserialize(c: InferenceContext, serialized_sparse: Input, *, rank: int | None = None) -> Outputs:
    packed = serialized_sparse.ranked(rank, min_rank=1)
    exactly(c, packed[-1], _PARTS, f"the last size of {serialized_sparse}")
    return _unpacked(c, serialized_sparse.handle, packed[:-1])


_MAY_BE_MALFORMED = Unprovable("its input may not hold sparse tensors of one rank and dtype")
define("DeserializeSparse", deserialize, proof=_MAY_BE_MALFORMED)
define("DeserializeManySparse", partial(deserialize, rank=2), proof=_MAY_BE_MALFORMED)


@defines("TakeManySparseFromTensorsMap", proof=Unprovable("a handle may not be in the map"))
def take_from_map(c: InferenceContext, sparse_handles: Input) -> Outputs:
    return _unpacked(c, None, sparse_handles.ranked(1))
