"""``--python MODULE:NAME``: running the user's code to get a model."""

from __future__ import annotations

import gc
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import ShapelintError, UsageError

_TERMINAL_STYLE = r"\x1b\[\d+m"
"""Keras puts these in its messages."""


class UserCodeError(ShapelintError):
    """An exception in the code that a `PythonTarget` names."""

    def __init__(self, message: str, traceback: tuple[str, ...]) -> None:
        super().__init__(message)
        self.traceback = traceback


class PythonTarget(NamedTuple):
    module: str
    """A dotted name, or the path of a file."""
    name: str
    """Empty for a ``.keras`` file, which is one model."""
    folder: Path = Path()
    """Where the module is looked for first."""

    def __str__(self) -> str:
        return f"{self.module}:{self.name}" if self.name else self.module

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """The object, or what it returns if it is a plain function. Tracing it runs more of the user's code."""
        from shapelint.formats.live.builders import noting_layers

        if not self.name:
            with _as_a_program(self.module, None):
                yield self._load_with_keras()
            return
        is_file = self.module.endswith(".py")
        folder = (self.folder / self.module).parent if is_file else self.folder
        with _as_a_program(self.module, folder):
            with _blaming_the_user(), noting_layers():
                found = self._attribute(self._run_file() if is_file else self._import())
                model = self._called(found)
            yield model

    def _load_with_keras(self) -> Any:
        """The path is made absolute, since Keras would fetch what looks like an address."""
        from shapelint.formats.live.tracing import reason_for

        path = os.path.abspath(self.folder / self.module)
        if not os.path.isfile(path):
            raise UsageError(f"there is no file {path}")
        try:
            return import_module("keras").saving.load_model(path, compile=False, safe_mode=True)
        except Exception as error:
            advice = "if it has layers or lambdas of your own, load it in a function, and name that as MODULE:NAME"
            raise UsageError(f"Keras cannot load it in safe mode: {reason_for(error)}; {advice}") from error

    def _import(self) -> ModuleType:
        try:
            return import_module(self.module)
        except ModuleNotFoundError as error:
            if not f"{self.module}.".startswith(f"{error.name}."):  # the module exists, but one of its imports failed
                raise
            raise _Refusal(f"there is no module '{error.name}' in {self.folder.resolve()} or installed") from None

    def _run_file(self) -> ModuleType:
        """Import a file. The module is named after its path, so that two files with one name do not clash."""
        from importlib.util import module_from_spec, spec_from_file_location

        path = os.path.abspath(self.folder / self.module)
        if not os.path.isfile(path):
            raise _Refusal(f"there is no file {path}")
        name = path.removesuffix(".py").replace(".", "_")
        if name not in sys.modules:
            spec = spec_from_file_location(name, path)
            assert spec and spec.loader
            sys.modules[name] = module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]

    def _attribute(self, module: ModuleType) -> Any:
        found: Any = module
        for part in self.name.split("."):
            if not hasattr(found, part):
                raise _Refusal(f"'{self.module}' has no '{self.name}'{Spelling(dir(found)).suggestion(part)}")
            found = getattr(found, part)
        return found

    def _called(self, found: Any) -> Any:
        """Call ``found`` if it is a plain function.

        Models and tf.functions are callable too, but are returned as is.
        """
        from shapelint.formats.live.builders import required_parameters
        from shapelint.formats.sources import is_live

        if is_live(found) or not callable(found):
            return found
        if missing := required_parameters(found):
            raise _Refusal(
                f"'{self.name}' needs the argument '{missing[0]}': name a model, a tf.function with an input "
                "signature, or a function without arguments that returns one"
            )
        if (model := found()) is None:
            raise _Refusal(f"'{self.name}' returned None, and not a model")
        return model


class _Refusal(UsageError):
    """A usage error from shapelint itself, which must not be reported as an exception in the user's code."""


def parse_target(text: str, folder: Path = Path()) -> PythonTarget:
    if text.endswith(".keras"):
        return PythonTarget(text, "", folder)
    module, _, name = text.rpartition(":")
    if not (module.endswith(".py") or _is_dotted_name(module)) or not _is_dotted_name(name):
        raise UsageError(f"expected MODULE:NAME, as in models.resnet:build or train.py:step, but got '{text}'")
    return PythonTarget(module, name, folder)


def _is_dotted_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


@contextmanager
def _as_a_program(name: str, folder: Path | None) -> Iterator[None]:
    """The code sees none of our arguments, has its garbage collected, and cannot print into our output."""
    arguments, was_collecting, entry = sys.argv, gc.isenabled(), folder and os.path.abspath(folder)
    here = os.getcwd()
    sys.argv = [name]
    if entry:
        sys.path.insert(0, entry)
    gc.enable()
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.argv = arguments
        if entry and entry in sys.path:
            sys.path.remove(entry)
        os.chdir(here)
        if not was_collecting:
            gc.disable()


@contextmanager
def _blaming_the_user() -> Iterator[None]:
    try:
        yield
    except _Refusal:
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError(f"your code raised {type(error).__name__}", _traceback(error)) from error


def _traceback(error: BaseException) -> tuple[str, ...]:
    """As Python would print it, from the first frame of the user's."""
    from traceback import TracebackException

    summary = TracebackException.from_exception(error)
    machinery = (__file__, "<frozen importlib", "contextlib.py", os.path.join("importlib", "__init__.py"))
    summary.stack[:] = [frame for frame in summary.stack if not any(part in frame.filename for part in machinery)]
    return tuple(re.sub(_TERMINAL_STYLE, "", "".join(summary.format())).splitlines())
