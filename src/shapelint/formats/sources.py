"""From whatever a user hands over to its models: a file, a message, or an object of a running program."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, MethodType
from typing import NamedTuple

from shapelint.formats.debug_file import attach_debug_file
from shapelint.formats.live import GivenTypes
from shapelint.formats.live.export_names import NamedLike
from shapelint.formats.loader import Source, load
from shapelint.graph import Model

_FRAMEWORKS = frozenset(["tensorflow", "keras", "tf_keras"])


class Loaded(NamedTuple):
    name: str
    """What a report calls the source."""
    models: list[Model]
    whole: Callable[[], Source]
    """Gives the path, the bytes or the message that has all which the models leave out, such as weights."""


def read_source(source: Source, given: GivenTypes = lambda name, rank: None) -> Loaded:
    """Like `load`, for live objects too. A model that declares no inputs is traced for the ``given`` shapes."""
    source = built(source)
    if is_live(source) or isinstance(source, NamedLike):
        from shapelint.formats.live.objects import name_of, read_object

        assembled = read_object(source, given)
        return Loaded(name_of(source), [assembled.model()], assembled.whole_message)
    models = load(source)
    attach_debug_file(models[0])
    if (file := models[0].path) is None:
        return Loaded("<graph>", models, lambda: source)
    return Loaded(os.fspath(source if file == Path(source) else file), models, lambda: file)


def built(source: Source) -> Source:
    """What a plain function returns. Any other source stands for itself."""
    if not isinstance(source, FunctionType | MethodType):
        return source
    from shapelint.formats.live.builders import build

    return build(source)


def is_live(source: object) -> bool:
    """Whether ``source`` is one of TensorFlow's or Keras's objects, other than a message. Neither is imported."""
    packages = {str(base.__module__).partition(".")[0] for base in type(source).__mro__}
    return not packages.isdisjoint(_FRAMEWORKS) and not hasattr(source, "DESCRIPTOR")
