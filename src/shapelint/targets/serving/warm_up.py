"""The warm-up requests that a server runs as it loads a model. If one is unreadable or fails, the load fails."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

from google.protobuf.message import DecodeError

from shapelint.checks import CheckContext, Finding
from shapelint.diagnostics import Code, Diagnostic, format_list, import_error, note, pluralize, warning
from shapelint.errors import LoadError
from shapelint.formats.paths import WARM_UP_FILE, is_lfs_pointer, is_stored_with
from shapelint.formats.tfrecord import read_records
from shapelint.graph import Model
from shapelint.graph.signatures import DEFAULT
from shapelint.proto import Message, message_class
from shapelint.types import dtypes

MAX_RECORDS = 1000
"""The server's own limit."""
MAX_BYTES = 16 * 2**20
"""Past this much data, records are only counted. Decoding them takes many times their size in memory."""
_FORMAT_HINT = "write each request as a PredictionLog, with a tf.io.TFRecordWriter and no compression"
_STALE_HINT = "write the warm-up requests anew for this export"


def check_warm_up(context: CheckContext) -> Iterator[Finding]:
    model = context.model
    if model.path is None or not (path := model.path.parent / WARM_UP_FILE).exists():
        return
    if not path.is_file() or not is_stored_with(model.path, path) or is_lfs_pointer(path):
        message = f"'{WARM_UP_FILE}' is a pointer, a link out of the model or no plain file, so it is not read"
        yield Finding(warning(Code.MISSING_FILE, message, subject=WARM_UP_FILE))
        return
    try:
        with path.open("rb") as file:
            diagnostic = judge_warm_up(file, model)
    except OSError as error:
        diagnostic = warning(Code.MISSING_FILE, f"'{WARM_UP_FILE}' cannot be read: {error.strerror}")
    if diagnostic:
        yield Finding(diagnostic)


def judge_warm_up(file: BinaryIO, model: Model) -> Diagnostic | None:
    """The first fault, at which a server stops; or else a note, if some requests were not read."""
    count = skipped = 0
    try:
        for record in read_records(file, MAX_BYTES):
            if record is None:
                skipped += 1
            elif fault := _fault_in(_decoded(record), model):
                message = f"warm-up request {count + 1} {fault}, so a server does not load the model"
                return import_error(Code.NOT_SERVABLE, message, subject=WARM_UP_FILE, hint=_STALE_HINT)
            count += 1
            if count > MAX_RECORDS:
                message = f"'{WARM_UP_FILE}' has more than {MAX_RECORDS} requests, so a server does not load the model"
                return import_error(Code.NOT_SERVABLE, message, subject=WARM_UP_FILE)
    except LoadError as error:
        message = f"record {count + 1} of '{WARM_UP_FILE}' is damaged, so a server does not load the model: {error}"
        return import_error(Code.DAMAGED_FILE, message, subject=WARM_UP_FILE, hint=_FORMAT_HINT)
    if skipped:
        message = f"'{WARM_UP_FILE}' is large, and {pluralize(skipped, 'request')} of {count} went unchecked"
        return note(Code.LIMIT_EXCEEDED, message, subject=WARM_UP_FILE)
    return None


def _decoded(record: bytes) -> Message:
    try:
        return message_class("PredictionLog").FromString(record)
    except (DecodeError, UnicodeDecodeError):
        raise LoadError("it is no PredictionLog") from None


def _fault_in(log: Message, model: Model) -> str | None:
    """Why a request fails, as the end of a sentence about it."""
    kind = log.WhichOneof("log_type")
    if kind == "session_run_log":
        return "is a session's run, which cannot be replayed"
    if kind not in ("classify_log", "regress_log", "predict_log"):
        return None
    request = getattr(log, kind).request
    key = request.model_spec.signature_name or DEFAULT
    if key not in model.meta.signature_def:
        return f"calls the signature '{key[:200]}', which is not there"
    return _misfit(request, model.meta.signature_def[key], key) if kind == "predict_log" else None


def _misfit(request: Message, signature: Message, key: str) -> str | None:
    if extra := sorted(set(request.inputs) - set(signature.inputs)):
        return f"feeds {format_list(extra)}, which '{key}' does not take"
    if missing := sorted(set(signature.inputs) - set(request.inputs) - set(signature.defaults)):
        return f"does not feed {format_list(missing)}, which '{key}' needs"
    if absent := sorted(set(request.output_filter) - set(signature.outputs)):
        return f"asks for {format_list(absent)}, which '{key}' does not give"
    for name in sorted(request.inputs):
        fed, declared = (dtypes.BY_NUMBER.get(side.inputs[name].dtype) for side in (request, signature))
        if fed and declared and fed.base is not declared.base:
            return f"feeds '{name}' as {fed}, but '{key}' takes {declared}"
    return None
