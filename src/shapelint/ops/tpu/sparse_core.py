"""Embeddings on SparseCore: preparing the ids on the host, looking them up, and updating the tables."""

from functools import reduce

from shapelint.ops.common.attrs import check_length
from shapelint.ops.common.patterns import Sizes, matching, patterned
from shapelint.registry import (
    Outputs,
    define,
    defines,
    derived,
)
from shapelint.rules import InferenceContext, Inputs
from shapelint.types import SCALAR, Dim, Shape, ceil_div, maximum, total

_MATMUL = "XlaSparseDenseMatmul"
_OPTIMIZERS = ("Adagrad", "AdagradMomentum", "Adam", "Ftrl", "Sgd")
_ALIGNMENT = 8

patterned({
    "ConvertToCooTensor": "-> [_n]",
    "ConvertToListOfSparseCoreCooTensors": "-> [_n_i]",
    "SortListOfSparseCoreCooTensors": "-> [?]",
    "GetMinibatchSplitsWithPhysicalReplica": "-> [?] [?] [?] [] [?] [] []",
    "GetStatsFromListOfSparseCoreCooTensors StoreMinibatchStatisticsInFdo": "-> []",
    _MATMUL: "row_ids[n] col_ids[n] values[n] embedding_table[?,width] -> [@input_size,width] [?] [?] [?] [?]",
    f"{_MATMUL}WithCsrInput {_MATMUL}WithStaticBufferSize":
        "row_pointers[?] sorted_sample_ids[n] sorted_token_ids[n] sorted_gains[n]"
        " num_minibatches_per_physical_sparse_core[] embedding_table[?,width] -> [@input_size,width]",
    f"{_MATMUL}PositionalWeightedWithCsrInput":
        "row_pointers[?] sorted_sample_ids[n] sorted_token_ids[n] sorted_pos_ids[n] weights[@num_weights]"
        " embedding_table[?,width] -> [@input_size,width] [?,width]",
    f"{_MATMUL}CustomCombinerOnTcWithCsrInput":
        "embedding_table[?,width] -> [@input_size,width] [@input_size] [@input_size,@max_valency,width]",
})  # fmt: skip


@defines([
    *(f"XlaSparseCore{name}" for name in _OPTIMIZERS),
    *(f"{_MATMUL}GradWith{name}And{ids}" for name in _OPTIMIZERS for ids in ("CsrInput", "StaticBufferSize")),
    *(f"{_MATMUL}CustomCombinerOnTcGradWith{name}AndCsrInput" for name in _OPTIMIZERS),
    f"{_MATMUL}GradWithCsrInput",
    f"{_MATMUL}CustomCombinerOnTcGradWithCsrInput",
    f"{_MATMUL}PositionalWeightedGradWithAdagradAndCsrInput",
])  # fmt: skip
def update(c: InferenceContext) -> Outputs:
    """Each output ``updated_x`` is the new value of the input ``x``."""
    assert c.op.outputs is not None
    return [shape for name in c.op.outputs.spans for shape in c.inputs(name.removeprefix("updated_"))]


def _aligned(size: Dim) -> Dim:
    return ceil_div(size, _ALIGNMENT) * _ALIGNMENT


def _csr_buffers(
    c: InferenceContext,
    num_sc_per_chip: int,
    num_replica: int,
    max_minibatches_per_sc: int,
    max_ids_per_chip_per_sample: int,
    sample_count: int = 0,
    sample_count_per_sc: int = 0,
) -> Outputs:
    samples = sample_count or sample_count_per_sc * num_sc_per_chip
    pointers = Shape(max_minibatches_per_sc * num_sc_per_chip * _aligned(num_replica * num_sc_per_chip))
    ids = Shape(max_ids_per_chip_per_sample * samples)
    return pointers, ids, ids, ids, SCALAR, SCALAR, SCALAR


define("ConvertToSparseCoreCsrWrappedCooTensor", _csr_buffers)


@defines("GetMinibatchesInCsrWithPhysicalReplica")
def to_csr(c: InferenceContext, sizes: Sizes = matching("*[?]"), buffers: Outputs = derived(_csr_buffers)) -> Outputs:
    return buffers


@defines("XlaSparseActivationsUnstack")
def unstack_activations(c: InferenceContext, sample_counts: tuple[int, ...], features: tuple[int, ...]) -> Outputs:
    heights = check_length(c, "sample_counts", sample_counts, c.output_count)
    widths = check_length(c, "features", features, c.output_count)
    return [Shape(height, width) for height, width in zip(heights, widths)]


@defines("XlaSparseGradientsStack")
def stack_gradients(c: InferenceContext, unstacked_gradients: Inputs) -> Shape:
    """The tables' rows follow each other, all padded to one aligned width."""
    shapes = [gradient.ranked(2) for gradient in unstacked_gradients]
    width = reduce(maximum, (shape[1] for shape in shapes))
    return Shape(total(shape[0] for shape in shapes), _aligned(width))
