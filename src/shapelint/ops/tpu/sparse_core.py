"""Embeddings on SparseCore: preparing the ids on the host, looking them up, and updating the tables."""

from functools import reduce

from shapelint.ops.common.patterns import Sizes, patterned
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, ceil_div, maximum, total

_MATMUL = "XlaSparseDenseMatmul"
_OPTIMIZERS = ("Adagrad", "AdagradMomentum", "Adam", "Ftrl", "Sgd")
_ALIGNMENT = 8

patterned({
    "ConvertToCooTensor": "-> [_n]",
    "ConvertToListOfSparseCoreCooTensors": "-> [_n_i]",
    "SortListOfSparseCoreCooTensors": "-> [?]",
    "GetMinibatchSplitsWithPhysicalReplica": "-> [?] [?] [?] [] [?] [] []",
    "GetStatsFromListOfSparseCoreCooTensors StoreMinibatchStatisticsInFdo": "-> []",
    _MATMUL: "row_ids[n] col_ids[n] values[n] embedding_table[?,width] -> [input_size,width] [?] [?] [?] [?]",
    f"{_MATMUL}WithCsrInput {_MATMUL}WithStaticBufferSize":
        "row_pointers[?] sorted_sample_ids[n] sorted_token_ids[n] sorted_gains[n]"
        " num_minibatches_per_physical_sparse_core[] embedding_table[?,width] -> [input_size,width]",
    f"{_MATMUL}PositionalWeightedWithCsrInput":
        "row_pointers[?] sorted_sample_ids[n] sorted_token_ids[n] sorted_pos_ids[n] weights[num_weights]"
        " embedding_table[?,width] -> [input_size,width] [?,width]",
    f"{_MATMUL}CustomCombinerOnTcWithCsrInput":
        "embedding_table[?,width] -> [input_size,width] [input_size] [input_size,max_valency,width]",
})  # fmt: skip


@shape_fn(
    *(f"XlaSparseCore{name}" for name in _OPTIMIZERS),
    *(f"{_MATMUL}GradWith{name}And{ids}" for name in _OPTIMIZERS for ids in ("CsrInput", "StaticBufferSize")),
    *(f"{_MATMUL}CustomCombinerOnTcGradWith{name}AndCsrInput" for name in _OPTIMIZERS),
    f"{_MATMUL}GradWithCsrInput",
    f"{_MATMUL}CustomCombinerOnTcGradWithCsrInput",
    f"{_MATMUL}PositionalWeightedGradWithAdagradAndCsrInput",
)
def update(c: InferenceContext) -> Outputs:
    """Each output ``updated_x`` is the new value of the input ``x``."""
    assert c.op.outputs is not None
    return [shape for name in c.op.outputs.spans for shape in c.inputs(name.removeprefix("updated_"))]


def _aligned(size: Dim) -> Dim:
    return ceil_div(size, _ALIGNMENT) * _ALIGNMENT


@shape_fn("GetMinibatchesInCsrWithPhysicalReplica", "ConvertToSparseCoreCsrWrappedCooTensor")
def to_csr(c: InferenceContext) -> Outputs:
    sizes = Sizes(c, "*[?]" if c.has_input("gains") else "")
    cores = c.attr("num_sc_per_chip")
    samples = c.attr("sample_count", None) or c.attr("sample_count_per_sc") * cores
    pointers = c.attr("max_minibatches_per_sc") * cores * _aligned(c.attr("num_replica") * cores)
    ids = c.attr("max_ids_per_chip_per_sample") * samples
    return sizes.outputs("[pointers] [ids] [ids] [ids] [] [] []", pointers=pointers, ids=ids)


@shape_fn("XlaSparseActivationsUnstack")
def unstack_activations(c: InferenceContext) -> Outputs:
    heights, widths = c.attr_list("sample_counts", c.output_count), c.attr_list("features", c.output_count)
    return [Shape(height, width) for height, width in zip(heights, widths)]


@shape_fn("XlaSparseGradientsStack")
def stack_gradients(c: InferenceContext) -> Shape:
    """The tables' rows follow each other, all padded to one aligned width."""
    shapes = c.inputs("unstacked_gradients", 2)
    width = reduce(maximum, (shape[1] for shape in shapes))
    return Shape(total(shape[0] for shape in shapes), _aligned(width))
