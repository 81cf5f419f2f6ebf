"""Readers, which take file names from a queue and give the files' records."""

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import check_dtypes, handle_tensor
from shapelint.ops.common.inputs import scalars_from
from shapelint.ops.common.resources import scalar_resource_in
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Handle, Shape, TensorType, dtypes


def _with_v2(*ops: str) -> list[str]:
    return [f"{op}{version}" for op in ops for version in ("", "V2")]


@shape_fn(
    *_with_v2("FixedLengthRecordReader", "IdentityReader", "TFRecordReader", "TextLineReader", "WholeFileReader"),
    "LMDBReader",
)
def reader(c: InferenceContext) -> TensorType:
    for name in ("header_bytes", "record_bytes", "footer_bytes", "hop_bytes", "skip_header_lines"):
        c.require(c.attr(name, 0) >= 0, "attr '{}' is negative: {}", name, c.attr(name, 0), code=Code.INVALID_ATTR)
    return handle_tensor(c, Handle("reader"))


@shape_fn(*_with_v2("ReaderRead", "ReaderReadUpTo"))
def read(c: InferenceContext) -> Shape:
    scalar_resource_in(c, "reader_handle", "reader")
    check_dtypes(c, scalar_resource_in(c, "queue_handle", "queue").parts, [dtypes.STRING], "the queue of file names")
    if not c.has_input("num_records"):
        return SCALAR
    c.scalars("num_records")
    return Shape(c.fresh())


@shape_fn(
    *_with_v2("ReaderNumRecordsProduced", "ReaderNumWorkUnitsCompleted", "ReaderReset"),
    *_with_v2("ReaderSerializeState", "ReaderRestoreState"),
)
def manage(c: InferenceContext) -> Shape:
    scalar_resource_in(c, "reader_handle", "reader")
    scalars_from(c, 1)
    return SCALAR


@shape_fn("RecordInput")
def record_input(c: InferenceContext) -> Shape:
    return Shape(c.attr("batch_size"))
