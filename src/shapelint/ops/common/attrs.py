"""Attrs that a kernel holds to more than the op's declaration does."""

from collections.abc import Sequence
from typing import Any

from google.protobuf.message import DecodeError

from shapelint.diagnostics import Code
from shapelint.proto import Message, message_class
from shapelint.registry.parameters import Check
from shapelint.rules import InferenceContext
from shapelint.types import Shape


def attr_choice(c: InferenceContext, name: str, choices: Sequence[object], *, any_case: bool = False) -> Any:
    """An attr whose kernel, unlike its declaration, allows only ``choices``."""
    value = c.attr(name).lower() if any_case else c.attr(name)
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        c.fail("attr '{}' must be one of {}, but is {!r}", name, listed, c.attr(name), code=Code.INVALID_ATTR)
    return value


def attr_at_least(c: InferenceContext, name: str, least: int) -> int:
    number: int = c.attr(name)
    if number < least:
        c.fail("attr '{}' must be at least {}, but is {}", name, least, number, code=Code.INVALID_ATTR)
    return number


def attr_factors(c: InferenceContext, name: str, length: int) -> tuple[int, ...]:
    """A list attr of ``length`` positive numbers, such as strides."""
    numbers = c.attr_list(name, length)
    if any(number <= 0 for number in numbers):
        c.fail("attr '{}' must be positive, but is {}", name, list(numbers), code=Code.INVALID_ATTR)
    return numbers


def attr_sizes(c: InferenceContext, name: str, length: int) -> tuple[int, ...]:
    """A list attr of ``length`` numbers that are not negative, such as paddings."""
    numbers = c.attr_list(name, length)
    if any(number < 0 for number in numbers):
        c.fail("attr '{}' must not be negative, but is {}", name, list(numbers), code=Code.INVALID_ATTR)
    return numbers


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
    return lambda c, name, _: attr_choice(c, name, choices, any_case=any_case)


def not_below(least: int) -> Check:
    return lambda c, name, _: attr_at_least(c, name, least)


def between(low: float, high: float) -> Check:
    def check(c: InferenceContext, name: str, number: float) -> float:
        attr_between(c, name, low, high)
        return number

    return check


def of_length(length: int) -> Check:
    return lambda c, name, _: c.attr_list(name, length)


def factors(length: int) -> Check:
    """For a list of ``length`` positive numbers, such as strides."""
    return lambda c, name, _: attr_factors(c, name, length)


def decoded(message: str) -> Check:
    """For a string that holds a protobuf ``message``. The parameter gets the message."""
    return lambda c, name, _: decoded_attr(c, name, message)
