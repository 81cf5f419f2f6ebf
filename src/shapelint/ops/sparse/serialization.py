"""Packing sparse tensors into strings, variants or handles, and unpacking batches of those."""

from shapelint.ops.operands import at_least, exactly
from shapelint.ops.sparse.coo import check_indices, sparse_input, sparse_result
from shapelint.refiner import InferenceContext
from shapelint.registry import Outputs, shape_fn
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Shape

_PARTS = 3


def _check_ranks(c: InferenceContext) -> None:
    for port, rank in enumerate((2, 1, 1)):
        c.input(port, rank)


@shape_fn("SerializeSparse")
def serialize(c: InferenceContext) -> Shape:
    _check_ranks(c)
    return Shape(_PARTS)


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
def serialize_rows(c: InferenceContext) -> Shape:
    return add_rows_to_map(c) + Shape(_PARTS)


def _unpacked(c: InferenceContext, batch: Shape) -> Outputs:
    """The rank of the first sparse tensor decides that of the result, so there must be one."""
    at_least(c, batch.size, 1, "the number of sparse tensors")
    return sparse_result(c.fresh(), UNKNOWN_SHAPE, c.fresh())


@shape_fn("DeserializeSparse", "DeserializeManySparse")
def deserialize(c: InferenceContext) -> Outputs:
    packed = c.input(0, 2) if c.op.name == "DeserializeManySparse" else c.input(0, min_rank=1)
    exactly(c, packed[-1], _PARTS, "the last size of input 'serialized_sparse'")
    return _unpacked(c, packed[:-1])


@shape_fn("TakeManySparseFromTensorsMap")
def take_from_map(c: InferenceContext) -> Outputs:
    return _unpacked(c, c.input("sparse_handles", 1))
