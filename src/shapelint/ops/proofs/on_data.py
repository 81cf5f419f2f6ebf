"""The ops that can fail on their data whatever the shapes. No contract rules that out, but it can say how."""

from collections.abc import Sequence
from functools import partial

from shapelint.registry.companions import proof_fn
from shapelint.rules import InferenceContext
from shapelint.types import TensorType

_REASONS_BY_OPS = {
    """
    DecodeAndCropJpeg DecodeBmp DecodeGif DecodeImage DecodeJpeg DecodeJxl DecodePng DecodeWebP ExtractJpegShape
    """: "its input may not be an image that it can decode",
    "DecodeWav": "its input may not be a WAV file that it can decode",
    "DecodeBase64": "its input may not be web-safe base64",
    "DecodeCSV": "a record may not have the fields that it expects",
    "DecodeRaw": "its strings may differ in length, or not hold whole numbers of elements",
    "DecodeCompressed DecodeJSONExample DecodeProtoV2 ParseTensor": "its input may not be in the format that it reads",
    "StringToNumber": "a string may not spell a number",
    "Substr": "a position may lie outside its string",
    "ReadFile": "the file may not be there",
    "CheckNumerics CheckNumericsV2": "an element may be infinite or not a number",
    "CropAndResize": "a box may have a coordinate that is not finite",
    "MatrixInverse MatrixSolve": "a matrix may be singular",
    "PyFunc PyFuncStateless EagerPyFunc": "it runs Python code, which is not in the graph",
}


def _depends_on_data(c: InferenceContext, outputs: Sequence[TensorType], reason: str) -> None:
    c.cannot_prove(reason)


for _ops, _reason in _REASONS_BY_OPS.items():
    proof_fn(_ops)(partial(_depends_on_data, reason=_reason))
