"""Reading the objects of a running program.

Each becomes a MetaGraph with signatures, as saving it would give, but without its weights. The modules that
import TensorFlow are themselves imported only for one of its objects.
"""

from collections.abc import Callable
from typing import TypeAlias

from shapelint.types import TensorType

GivenTypes: TypeAlias = Callable[[str, int | None], TensorType | None]
"""The shape, and perhaps the dtype, that the user gives to the input with this name and rank, if any."""


def is_keras_layer(source: object) -> bool:
    """A model is one too."""
    return any(base.__name__ == "Layer" and "keras" in base.__module__ for base in type(source).__mro__)
