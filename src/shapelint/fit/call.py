"""A call of ``fit``, as the user states it."""

from __future__ import annotations

import inspect
from typing import Any

from shapelint.errors import UsageError
from shapelint.graph.debug_info import SourceLine, users_line

KERAS_PACKAGES = ("keras", "tf_keras")


class Fit:
    """The call ``model.fit(*args, **kwargs)``. Pass it to `shapelint.analyze` to check it without training."""

    def __init__(self, model: Any, *args: Any, **kwargs: Any) -> None:
        if "Model" not in keras_bases(type(model)):
            raise UsageError(f"Fit takes a Keras model and then the arguments of its fit, not a {type(model).__name__}")
        self.model = model
        self.args = args
        self.kwargs = kwargs
        from traceback import walk_stack  # every analysis imports this module

        stack = [SourceLine(frame.f_code.co_filename, line) for frame, line in walk_stack(inspect.currentframe())]
        self._line = users_line(reversed(stack))

    def __repr__(self) -> str:
        return f"<fit of {self.model.name}>"


def line_of(call: Fit) -> SourceLine | None:
    """Where the user's code states the call."""
    return call._line


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def keras_bases(kind: type) -> dict[str, type]:
    """The classes of Keras that ``kind`` is or derives from, by name. The most derived come first."""
    return {base.__name__: base for base in kind.__mro__ if package_of(base) in KERAS_PACKAGES}
