"""Attrs that a kernel holds to more than the op's declaration does."""

from collections.abc import Sequence
from typing import Any

from google.protobuf.message import DecodeError

from shapelint.diagnostics import Code
from shapelint.proto import Message, message_class
from shapelint.registry.parameters import Check
from shapelint.rules import InferenceContext, Input
from shapelint.types import Element, Shape


def check_choice(
    c: InferenceContext, name: str, given: Any, choices: Sequence[object], *, any_case: bool = False
) -> Any:
    """The value of an attr whose kernel, unlike its declaration, allows only ``choices``."""
    value = given.lower() if any_case else given
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        c.fail("attr '{}' must be one of {}, but is {!r}", name, listed, given, code=Code.INVALID_ATTR)
    return value


def attr_choice(c: InferenceContext, name: str, choices: Sequence[object], *, any_case: bool = False) -> Any:
    return check_choice(c, name, c.attr(name), choices, any_case=any_case)


def check_not_below(c: InferenceContext, name: str, number: int, least: int) -> int:
    if number < least:
        c.fail("attr '{}' must be at least {}, but is {}", name, least, number, code=Code.INVALID_ATTR)
    return number


def attr_at_least(c: InferenceContext, name: str, least: int) -> int:
    return check_not_below(c, name, c.attr(name), least)


def check_length(c: InferenceContext, name: str, items: Sequence[object], length: int) -> None:
    if len(items) != length:
        c.fail("attr '{}' must have {} elements, but has {}", name, length, len(items), code=Code.INVALID_ATTR)


def check_factors(c: InferenceContext, name: str, numbers: tuple[int, ...], length: int) -> tuple[int, ...]:
    """``numbers``, which must be ``length`` positive ones, such as strides."""
    check_length(c, name, numbers, length)
    if any(number <= 0 for number in numbers):
        c.fail("attr '{}' must be positive, but is {}", name, list(numbers), code=Code.INVALID_ATTR)
    return numbers


def check_margins(c: InferenceContext, name: str, numbers: tuple[int, ...], length: int) -> tuple[int, ...]:
    """``numbers``, which must be ``length`` that are not negative, such as paddings."""
    check_length(c, name, numbers, length)
    if any(number < 0 for number in numbers):
        c.fail("attr '{}' must not be negative, but is {}", name, list(numbers), code=Code.INVALID_ATTR)
    return numbers


def attr_factors(c: InferenceContext, name: str, length: int) -> tuple[int, ...]:
    return check_factors(c, name, c.attr(name), length)


def attr_sizes(c: InferenceContext, name: str, length: int) -> tuple[int, ...]:
    return check_margins(c, name, c.attr(name), length)


def attr_between(c: InferenceContext, name: str, low: float, high: float) -> None:
    if not low <= c.attr(name) <= high:
        c.fail("attr '{}' must be from {} to {}, but is {}", name, low, high, c.attr(name), code=Code.INVALID_ATTR)


def check_not_both(c: InferenceContext, first: str, second: str) -> None:
    if c.attr(first, False) and c.attr(second, False):
        c.fail("attrs '{}' and '{}' cannot both be set", first, second, code=Code.INVALID_ATTR)


def fully_known(c: InferenceContext, name: str, shape: Shape) -> Shape:
    """``shape``, which is from attr ``name`` and which the kernel cannot leave open."""
    if shape.static is None:
        c.fail("attr '{}' holds the shape {}, which is not fully known", name, shape, code=Code.INVALID_ATTR)
    return shape


def decoded_attr(c: InferenceContext, name: str, message: str) -> Message:
    try:
        return message_class(message).FromString(c.attr(name).encode(errors="surrogateescape"))
    except (DecodeError, UnicodeDecodeError):
        c.fail("attr '{}' cannot be decoded", name, code=Code.INVALID_ATTR)


# The same checks, for a rule's parameters: ``groups: int = checked(not_below(1))``.


def one_of(*choices: object, any_case: bool = False) -> Check:
    """For an attr whose kernel, unlike its declaration, allows only ``choices``."""
    return lambda c, name, given: check_choice(c, name, given, choices, any_case=any_case)


def not_below(least: int) -> Check:
    return lambda c, name, number: check_not_below(c, name, number, least)


def between(low: float, high: float) -> Check:
    def check(c: InferenceContext, name: str, number: float) -> float:
        attr_between(c, name, low, high)
        return number

    return check


def of_length(length: int) -> Check:
    return lambda c, name, _: c.attr_list(name, length)


def factors(length: int) -> Check:
    """For a list of ``length`` positive numbers, such as strides."""
    return lambda c, name, numbers: check_factors(c, name, numbers, length)


def decoded(message: str) -> Check:
    """For a string that holds a protobuf ``message``. The parameter gets the message."""
    return lambda c, name, _: decoded_attr(c, name, message)


def scalar(c: InferenceContext, name: str, given: Input | Element) -> Element:
    """For a number that some versions of an op take as an input, and others as an attr. The parameter gets it."""
    return given.scalar() if isinstance(given, Input) else given
