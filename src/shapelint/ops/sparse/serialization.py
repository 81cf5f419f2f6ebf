"""Packing sparse tensors into strings, variants or handles, and unpacking batches of those."""

from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.sizes import at_least, exactly, fresh_if_unknown
from shapelint.ops.common.sparse import Sparse, check_indices, sparse_input, sparse_result
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, Handle, Shape, TensorType, dtypes, ge

_PARTS = 3
_KIND = "sparse tensor"


def _check_ranks(c: InferenceContext) -> None:
    for port, rank in enumerate((2, 1, 1)):
        c.input(port, rank)


def _packed(c: InferenceContext, batch: Shape, each: Sparse) -> Output:
    """A ``batch`` of packed sparse tensors. As variants, their handle has the values and dense shape of ``each``."""
    if c.attr("out_type") is not dtypes.VARIANT or each.shape.rank is None:
        return batch + Shape(_PARTS)
    parts = TensorType(c.attr("T"), Shape(each.entries)), TensorType(c.attr("T"), each.shape)
    return TensorType(None, batch + Shape(_PARTS), handle=Handle(_KIND, parts))


@shape_fn("SerializeSparse")
def serialize(c: InferenceContext) -> Output:
    """The kernel does not check that the sizes of the three tensors agree."""
    _check_ranks(c)
    (entries, rank), shape = c.input(0, 2), spelt_shape(c, 2, UNKNOWN)
    is_valid = shape.rank is not None and all(ge(size, 0) is not False for size in shape)
    return _packed(c, SCALAR, Sparse(entries, rank, shape if is_valid else UNKNOWN_SHAPE))


@shape_fn("AddSparseToTensorsMap")
def add_to_map(c: InferenceContext) -> Shape:
    sparse_input(c, 0, 1, 2).checked_shape(c)
    return SCALAR


@shape_fn("AddManySparseToTensorsMap")
def add_rows_to_map(c: InferenceContext) -> Shape:
    sparse = sparse_input(c, 0, 1, 2)
    at_least(c, sparse.rank, 2, "the rank of a batch of sparse tensors")
    check_indices(c, 0, sparse.checked_shape(c), ordered=True)
    return Shape(sparse.shape[0])


@shape_fn("SerializeManySparse")
def serialize_rows(c: InferenceContext) -> Output:
    rows, sparse = add_rows_to_map(c), sparse_input(c, 0, 1, 2)
    return _packed(c, rows, Sparse(UNKNOWN, sparse.rank - 1, sparse.shape[1:]))


def _unpacked(c: InferenceContext, batch: Shape) -> Outputs:
    """The rank of the first sparse tensor decides that of the result, so there must be one."""
    at_least(c, batch.size, 1, "the number of sparse tensors")
    handle = c.tensor(0).handle
    if handle is None or handle.kind != _KIND:
        return sparse_result(c.fresh(), UNKNOWN_SHAPE, c.fresh())
    values, dense = handle.parts
    entries: Dim = batch.size * values.shape[0]
    return sparse_result(fresh_if_unknown(c, entries), batch + dense.shape)


@shape_fn("DeserializeSparse", "DeserializeManySparse")
def deserialize(c: InferenceContext) -> Outputs:
    packed = c.input(0, 2) if c.op.name == "DeserializeManySparse" else c.input(0, min_rank=1)
    exactly(c, packed[-1], _PARTS, "the last size of input 'serialized_sparse'")
    return _unpacked(c, packed[:-1])


@shape_fn("TakeManySparseFromTensorsMap")
def take_from_map(c: InferenceContext) -> Outputs:
    return _unpacked(c, c.input("sparse_handles", 1))
