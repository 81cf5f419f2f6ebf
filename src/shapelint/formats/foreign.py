"""Naming the files that are not graphs, so that their owners know what they gave us."""

from __future__ import annotations

import re

from shapelint.errors import NotAGraphError
from shapelint.proto.wire import Buffer

LFS_POINTER = b"version https://git-lfs"

_AS_SAVED_MODEL = "export it as a SavedModel with model.export()"
# Patterns for a file's first bytes. These formats may hold graphs, or pieces of them, without being one.
_CONTAINERS = {
    LFS_POINTER: "a Git LFS pointer; fetch the file itself with 'git lfs pull'",
    rb"\x89HDF\r\n": f"an HDF5 file, such as a Keras .h5 model; {_AS_SAVED_MODEL}",
    rb"PK\x03\x04.{26}(?:metadata\.json|config\.json|model\.weights\.h5)": (
        f"a Keras model; have Keras load it with --python FILE.keras, or {_AS_SAVED_MODEL}"
    ),
    rb"PK\x03\x04.{26}[^/]*/data\.pkl": "a PyTorch model",
    rb"PK\x03\x04": "a zip archive; unpack it first",
    rb".{257}ustar": "a tar archive; unpack it first",
    rb"....TFL3": "a TensorFlow Lite model; check the SavedModel that it was converted from",
    rb".{12,40}brain\.Event:": "a TensorBoard event file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x93NUMPY": "a NumPy array",
}
_OTHERS = {
    rb"\x08[\x01-\x20](?:\x12[\0-\x40][ -~]*[\x1a\"(2:]|[\x1a\"(2:].*\n.*\".[A-Z][a-z]+)": "an ONNX model",
    rb"\s*ir_version:": "an ONNX model",
    rb'\s*\{.*"(?:layers-model|modelTopology)"': "a TF.js layers model; only TF.js graph models hold a graph",
    rb'\s*\{.*"class_name"': f"a Keras model's configuration; {_AS_SAVED_MODEL}",
    rb'\s*[{\[]\s*["{\[\]}]': "JSON, but not a TF.js graph model",
    rb".*\bcalculator\s*:": "a MediaPipe graph",
    rb".*_tf_keras_": "a Keras model's metadata; give the SavedModel's folder",
}
_TABLE_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")


def _first_match(patterns: dict[bytes, str], data: Buffer) -> str | None:
    head = data[:4096]
    return next((what for pattern, what in patterns.items() if re.match(pattern, head, re.DOTALL)), None)


def container(data: Buffer) -> str | None:
    """What ``data`` is, if it begins with the magic number of another format."""
    return _first_match(_CONTAINERS, data)


def not_a_graph(data: Buffer, otherwise: str) -> NotAGraphError:
    if not re.search(rb"\S", data):
        what = "empty"
    elif data[-len(_TABLE_MAGIC) :] == _TABLE_MAGIC:
        what = "a checkpoint's index; give the .meta file or the SavedModel that it belongs to"
    else:
        what = container(data) or _first_match(_OTHERS, data) or otherwise
    return NotAGraphError(f"not a TensorFlow graph: it is {what}")
