"""Readers, which take file names from a queue and give the files' records."""

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import check_dtypes, handle_tensor
from shapelint.ops.common.resources import NAMES, given_its_handle, prove_unshared, scalar_resource_in
from shapelint.registry import Proof, Unprovable, any_value, checked, define, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, Handle, Shape, TensorType, dtypes

_KIND = "reader"
_LAYOUT = ("header_bytes", "record_bytes", "footer_bytes", "hop_bytes", "skip_header_lines")
_NEW = Proof(
    covers={**NAMES, **dict.fromkeys((*_LAYOUT, "compression_type", "encoding"), any_value)}, check=prove_unshared
)
_READ = Unprovable("the files may be at their end, missing or malformed")


def _with_v2(ops: str) -> list[str]:
    return [f"{op}{version}" for op in ops.split() for version in ("", "V2")]


def _not_negative(c: InferenceContext, name: str, number: int) -> int:
    c.require(number >= 0, "attr '{}' is negative: {}", name, number, code=Code.INVALID_ATTR)
    return number


@defines(_with_v2("FixedLengthRecordReader IdentityReader TFRecordReader TextLineReader WholeFileReader"), proof=_NEW)
def reader(
    c: InferenceContext,
    header_bytes: int = checked(_not_negative, 0),
    record_bytes: int = checked(_not_negative, 0),
    footer_bytes: int = checked(_not_negative, 0),
    hop_bytes: int = checked(_not_negative, 0),
    skip_header_lines: int = checked(_not_negative, 0),
) -> TensorType:
    return handle_tensor(c, Handle(_KIND))


define("LMDBReader", reader)


@defines(_with_v2("ReaderRead ReaderReadUpTo"), proof=_READ)
def read(c: InferenceContext, reader_handle: Input, queue_handle: Input, num_records: Input | None = None) -> Shape:
    scalar_resource_in(c, reader_handle, _KIND)
    check_dtypes(c, scalar_resource_in(c, queue_handle, "queue").parts, [dtypes.STRING], "the queue of file names")
    if num_records is None:
        return SCALAR
    num_records.ranked(0)
    return Shape(c.fresh())


@defines(_with_v2("ReaderNumRecordsProduced ReaderNumWorkUnitsCompleted ReaderReset"), proof=given_its_handle())
def manage(c: InferenceContext, reader_handle: Input, state: Input | None = None) -> Shape:
    scalar_resource_in(c, reader_handle, _KIND)
    if state:
        state.ranked(0)
    return SCALAR


define(_with_v2("ReaderSerializeState"), manage, proof=Unprovable("not every reader can save its state"))
define(_with_v2("ReaderRestoreState"), manage, proof=Unprovable("the state may not be one that the reader saved"))


@defines("RecordInput", proof=_READ)
def record_input(c: InferenceContext, batch_size: int) -> Shape:
    return Shape(batch_size)
