"""The exceptions that shapelint raises. A faulty *graph* raises none: it gives a report."""


class ShapelintError(Exception):
    """The base of every exception below."""


class LoadError(ShapelintError):
    """A file that cannot be read, or a graph that is damaged."""


class NotAGraphError(LoadError):
    """A file that is something else altogether, empty, or a Git LFS pointer."""


class AbsentGraphError(NotAGraphError):
    """What is plainly meant to be a model, and has no graph in it. Unlike other files, it is never passed over."""


def is_something_else(error: BaseException) -> bool:
    """Whether ``error`` is about a file that never was a model, and so may be passed over."""
    return isinstance(error, NotAGraphError) and not isinstance(error, AbsentGraphError)


class UsageError(ShapelintError, ValueError):
    """A request that makes no sense for this graph, such as a shape for an input that it lacks."""


class DeclarationError(ShapelintError, ValueError):
    """An op declaration that is malformed or contradicts itself."""


class Undetermined(ShapelintError):
    """Something was asked for that is not known, such as the number of dims of a shape of unknown rank.

    A shape function need not catch it: its outputs are then unknown, which is always sound.
    """
