"""The kinds of finding. A code's spelling is part of the interface, and never changes."""

from __future__ import annotations

import enum


class _Spelt(str, enum.Enum):
    def __str__(self) -> str:
        return str(self.value)


class Severity(_Spelt):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Code(_Spelt):
    # The graph's structure
    INVALID_NAME = "invalid-name"
    DUPLICATE_NAME = "duplicate-name"
    MISSING_INPUT = "missing-input"
    INVALID_PORT = "invalid-port"
    INPUT_ORDER = "input-order"
    CYCLE = "cycle"
    FRAME_MISMATCH = "frame-mismatch"
    INVALID_COLOCATION = "invalid-colocation"
    INVALID_DEVICE = "invalid-device"
    GRAPH_VERSION = "graph-version"
    MISSING_FUNCTION = "missing-function"
    FUNCTION_MISMATCH = "function-mismatch"

    # A node against its op's signature
    UNKNOWN_OP = "unknown-op"
    REMOVED_OP = "removed-op"
    INPUT_COUNT = "input-count"
    MISSING_ATTR = "missing-attr"
    INVALID_ATTR = "invalid-attr"
    UNKNOWN_ATTR = "unknown-attr"
    DTYPE_MISMATCH = "dtype-mismatch"

    # Shapes, values and handles
    RANK_MISMATCH = "rank-mismatch"
    SHAPE_MISMATCH = "shape-mismatch"
    INVALID_ARGUMENT = "invalid-argument"
    FAILED_ASSERTION = "failed-assertion"
    HANDLE_MISMATCH = "handle-mismatch"
    VARIABLE_RESHAPED = "variable-reshaped"
    UNINITIALIZED_TABLE = "uninitialized-table"
    RECORDED_SHAPE = "recorded-shape"

    # Data that the graph is meant to take, and graphs that run and are wrong
    INDEX_OUT_OF_RANGE = "index-out-of-range"
    DEAD_OUTPUT = "dead-output"
    ONLY_EMPTY = "only-empty"
    SHORT_BATCH = "short-batch"
    EMPTY_DATASET = "empty-dataset"
    SIZE_OVERFLOW = "size-overflow"
    ARRAY_REUSE = "array-reuse"
    HUGE_TENSOR = "huge-tensor"
    SINGLE_CLASS = "single-class"
    ACCIDENTAL_BROADCAST = "accidental-broadcast"
    BATCH_RESHAPED = "batch-reshaped"
    AMBIGUOUS_SQUEEZE = "ambiguous-squeeze"
    TRAINING_MODE = "training-mode"
    NOT_FINITE = "not-finite"

    # A call of `fit`
    FIT_REFUSED = "fit-refused"
    STEP_COUNT = "step-count"
    LOSS_MISMATCH = "loss-mismatch"
    NON_FINITE_DATA = "non-finite-data"
    UNEVEN_BATCH = "uneven-batch"

    # Input sizes
    INPUT_OVERRIDE = "input-override"
    FIXED_SIZE = "fixed-size"
    UNSATISFIABLE = "unsatisfiable"
    REFUSED_REQUEST = "refused-request"

    # The model's files, and where it is going
    SIGNATURE_MISMATCH = "signature-mismatch"
    UNFED_INPUT = "unfed-input"
    CHECKPOINT_MISMATCH = "checkpoint-mismatch"
    MISSING_FILE = "missing-file"
    DAMAGED_FILE = "damaged-file"
    UNSUPPORTED_RELEASE = "unsupported-release"
    NO_KERNEL = "no-kernel"
    DIFFERENT_RESULT = "different-result"
    NOT_COMPILABLE = "not-compilable"
    NEEDS_SELECT_OPS = "needs-select-ops"
    NOT_CONVERTIBLE = "not-convertible"
    UNAVAILABLE_DEVICE = "unavailable-device"
    PYTHON_CALLBACK = "python-callback"
    NOTHING_TO_CALL = "nothing-to-call"
    NOT_SERVABLE = "not-servable"
    UNBATCHED_INPUT = "unbatched-input"
    UNBATCHED_OUTPUT = "unbatched-output"
    MEMORY_LIMIT = "memory-limit"

    # shapelint itself
    OPAQUE_MODULE = "opaque-module"
    LIMIT_EXCEEDED = "limit-exceeded"
    INTERNAL_ERROR = "internal-error"
