"""The ops whose kernels refuse some values of an option that has no bearing on a shape."""

import re
import sys
import warnings
from collections.abc import Sequence

from shapelint.ops.proofs.tables import prove_by_shapes
from shapelint.registry.companions import proof_fn
from shapelint.rules import InferenceContext
from shapelint.types import TensorType, dtypes, ge, le

Outputs = Sequence[TensorType]

_ENCODINGS = ("UTF-8", "UTF8", "UTF-16-BE", "UTF-32-BE")
_FILLS = ("", " ", "+", "-", "0", "#")
_STREAMS = ("stdout", "stderr", "log(info)", "log(warning)", "log(error)")
_CATEGORY = "(C[cfos]?|L[lmotu]?|M[cen]?|N[dlo]?|P[cdefios]?|S[ckmo]?|Z[lps]?)"
_ONLY_IN_RE2 = re.compile(rf"\\\\|\\[pP](\{{\^?{_CATEGORY}\}}|[CLMNPSZ])|\\x\{{[0-9a-fA-F]{{1,5}}\}}|\\z")
"""Classes and escapes that Python lacks. An escaped backslash is matched so that it begins none."""
_ONLY_IN_PYTHON = re.compile(
    r"""
    \(\?(?![ims-]*[:)]|P<)  # a group that looks around, or a flag that RE2 lacks
    | \\[1-9NUZu] | \[[^]]*\\b  # a back reference, or another escape
    | (?<!\\)[*+?]\+ | \d{4},?\d*\}  # a repetition that is possessive, or long
    """,
    re.VERBOSE,
)
_MAX_PATTERN = 2000


@proof_fn("AsString")
def as_string(c: InferenceContext, outputs: Outputs) -> None:
    c.prove(c.attr("fill") in _FILLS, "the kernel does not fill with {!r}", c.attr("fill"))
    c.prove(not (c.attr("scientific") and c.attr("shortest")), "two notations are asked for")


@proof_fn("StaticRegexReplace StaticRegexFullMatch")
def static_pattern(c: InferenceContext, outputs: Outputs) -> None:
    c.prove(_is_pattern(c.attr("pattern")), "attr 'pattern' may not be a regular expression of RE2")


def _is_pattern(pattern: str) -> bool:
    """Python's parser stands in for RE2's, on the syntax that they share."""
    shared = _ONLY_IN_RE2.sub(r"\\.", pattern)
    if len(pattern) > _MAX_PATTERN or _ONLY_IN_PYTHON.search(shared):
        return False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of what a later Python may make of "[["
        try:
            re.compile(shared)
        except (re.error, OverflowError, RecursionError):
            return False
    return True


@proof_fn("UnicodeDecode UnicodeDecodeWithOffsets")
def decode_unicode(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    c.prove(c.attr("input_encoding").upper() in _ENCODINGS, "the kernel may not know the encoding")
    c.prove(0 <= c.attr("replacement_char") <= sys.maxunicode, "attr 'replacement_char' is no character")
    c.prove(c.attr("errors") != "strict", "a string may not be in the encoding")


@proof_fn("PrintV2")
def print_(c: InferenceContext, outputs: Outputs) -> None:
    c.prove_known_shapes()
    c.prove(c.attr("output_stream") in _STREAMS, "it writes to {!r}, which may not open", c.attr("output_stream"))


@proof_fn("GuaranteeConst")
def guarantee(c: InferenceContext, outputs: Outputs) -> None:
    c.prove(c.attr("T") is not dtypes.RESOURCE, "the kernel takes no handle")


@proof_fn("TopKV2")
def top_k(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "k")
    if (bits := c.attr("index_type").bits) < 32:
        c.assume(le(c.input("input")[-1], 2 ** (bits - 1) - 1), "a position may not fit attr 'index_type'")


@proof_fn("PrefetchDataset")
def prefetch(c: InferenceContext, outputs: Outputs) -> None:
    c.prove(ge(c.element("buffer_size"), -1), "the buffer's size may be less than -1")
