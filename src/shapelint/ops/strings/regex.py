"""Matching regular expressions. Patterns are judged by RE2, which is the library that the kernels run."""

import itertools
import re
from functools import lru_cache
from typing import Any

from shapelint.diagnostics import Code, pluralize
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.strings.elementwise import ELEMENTWISE
from shapelint.registry import Proof, any_value, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape

_NEIGHBOURS = (b"", b"a", b" ", b"\n")
_ESCAPE = re.compile(rb"\\(.?)", re.DOTALL)


@lru_cache(maxsize=256)
def _compiled(pattern: bytes) -> Any:
    """The compiled pattern, or as bytes RE2's reason for refusing it."""
    # Few graphs have a pattern, and the others should not wait for this.
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        return bytes(error.args[0])


def _text(given: Input | str) -> bytes | None:
    """The bytes of an attr, or of a scalar input if they are known."""
    if isinstance(given, str):
        return given.encode(errors="surrogateescape")
    element = given.scalar()
    return element if isinstance(element, bytes) else None


def _shown(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def check_pattern(c: InferenceContext, given: Input | str) -> int | None:
    """Check a pattern, and give the number of its groups if it is known."""
    if (pattern := _text(given)) is None:
        return None
    if isinstance(found := _compiled(pattern), bytes):
        c.error(
            "the pattern '{}' is not a regular expression of RE2: {}",
            _shown(pattern),
            _shown(found),
            code=Code.INVALID_ATTR if isinstance(given, str) else Code.INVALID_ARGUMENT,
        )
        return None
    return int(found.groups)


def may_match_nothing(given: Input) -> bool:
    """Whether a pattern has an empty match anywhere. That depends only on the kinds of character on either side."""
    if (pattern := _text(given)) is None or isinstance(found := _compiled(pattern), bytes):
        return True
    places = itertools.product(_NEIGHBOURS, repeat=2)
    return any(found.fullmatch(before + after, len(before), len(before)) for before, after in places)


def _check_rewrite(c: InferenceContext, rewrite: bytes, groups: int | None) -> None:
    """The kernels run with a rewrite that RE2 cannot apply, and say nothing of it."""
    for escaped in _ESCAPE.findall(rewrite):
        if escaped.isdigit() and groups is not None and int(escaped) > groups:
            message = "the rewrite '{}' refers to group {}, but the pattern has {}, so nothing is replaced"
            c.warn(message, _shown(rewrite), int(escaped), pluralize(groups, "group"))
            return
        if not escaped.isdigit() and escaped != b"\\":
            message = "the rewrite '{}' has a backslash before neither a digit nor a backslash, so the rest is dropped"
            c.warn(message, _shown(rewrite), hint=r"RE2 writes a group as \1, and a backslash as \\")
            return


_PROOF = Proof(
    data="input rewrite",
    any_shape="input output",
    covers={"pattern": any_value, "rewrite": any_value, "replace_global": BOOLEANS},
)


@defines("RegexFullMatch RegexReplace StaticRegexFullMatch StaticRegexReplace", traits=ELEMENTWISE, proof=_PROOF)
def match(c: InferenceContext, strings: Input, /, pattern: Input | str, rewrite: Input | str = "") -> Shape:
    """The static ops have as attrs what the others have as inputs."""
    groups = check_pattern(c, pattern)
    _check_rewrite(c, _text(rewrite) or b"", groups)
    return strings.shape
