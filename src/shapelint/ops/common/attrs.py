"""Checks that kernels make on attrs, beyond those in the op's declaration."""

from collections.abc import Sequence, Sized
from functools import partial
from typing import Any, TypeVar

from google.protobuf.message import DecodeError

from shapelint.diagnostics import Code
from shapelint.proto import Message, message_class
from shapelint.registry.parameters import Check
from shapelint.rules import InferenceContext, Input
from shapelint.types import Element, Shape

_Items = TypeVar("_Items", bound=Sized)

# Each of these takes an attr's name and its value, and gives the value back.


def check_choice(
    c: InferenceContext, name: str, given: Any, choices: Sequence[object], *, any_case: bool = False
) -> Any:
    value = given.lower() if any_case else given
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        c.fail("attr '{}' must be one of {}, but is {!r}", name, listed, given, code=Code.INVALID_ATTR)
    return value


def check_not_below(c: InferenceContext, name: str, number: int, least: int) -> int:
    if number < least:
        c.fail("attr '{}' must be at least {}, but is {}", name, least, number, code=Code.INVALID_ATTR)
    return number


def check_length(c: InferenceContext, name: str, items: _Items, length: int) -> _Items:
    if len(items) != length:
        c.fail("attr '{}' must have {} elements, but has {}", name, length, len(items), code=Code.INVALID_ATTR)
    return items


def check_factors(c: InferenceContext, name: str, numbers: tuple[int, ...], length: int) -> tuple[int, ...]:
    """For ``length`` positive numbers, such as strides."""
    check_length(c, name, numbers, length)
    if any(number <= 0 for number in numbers):
        c.fail("attr '{}' must be positive, but is {}", name, list(numbers), code=Code.INVALID_ATTR)
    return numbers


def check_margins(c: InferenceContext, name: str, numbers: tuple[int, ...], length: int) -> tuple[int, ...]:
    """For ``length`` numbers that are not negative, such as paddings."""
    check_length(c, name, numbers, length)
    if any(number < 0 for number in numbers):
        c.fail("attr '{}' must not be negative, but is {}", name, list(numbers), code=Code.INVALID_ATTR)
    return numbers


def fully_known(c: InferenceContext, name: str, shape: Shape) -> Shape:
    """For a shape that the kernel cannot leave open."""
    if shape.static is None:
        c.fail("attr '{}' holds the shape {}, which is not fully known", name, shape, code=Code.INVALID_ATTR)
    return shape


# Checks for a rule's parameters: ``groups: int = checked(not_below(1))``.


def one_of(*choices: object, any_case: bool = False) -> Check:
    return partial(check_choice, choices=choices, any_case=any_case)


def not_below(least: int) -> Check:
    return partial(check_not_below, least=least)


def of_length(length: int) -> Check:
    return partial(check_length, length=length)


def between(low: float, high: float) -> Check:
    def check(c: InferenceContext, name: str, number: float) -> float:
        if not low <= number <= high:
            c.fail("attr '{}' must be from {} to {}, but is {}", name, low, high, number, code=Code.INVALID_ATTR)
        return number

    return check


def decoded(message: str) -> Check:
    """For a string that holds a protobuf ``message``. The parameter gets the message."""

    def check(c: InferenceContext, name: str, encoded: str) -> Message:
        try:
            return message_class(message).FromString(encoded.encode(errors="surrogateescape"))
        except (DecodeError, UnicodeDecodeError):
            c.fail("attr '{}' cannot be decoded", name, code=Code.INVALID_ATTR)

    return check


def scalar(c: InferenceContext, name: str, given: Input | Element) -> Element:
    """For a number that some versions of an op take as an input, and others as an attr. The parameter gets it."""
    return given.scalar() if isinstance(given, Input) else given
