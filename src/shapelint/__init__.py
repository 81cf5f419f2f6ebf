"""Static shape inference and type checking for TensorFlow graphs, without TensorFlow.

The names in ``__all__``, `shapelint.definitions`, `shapelint.simplify` and `shapelint.testing` are the public
interface. All else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shapelint.api.public import *  # noqa: F403
else:
    _WITHOUT_OPS = ("load_contracts", "Contract", "Violation", "LoadError", "UsageError", "ShapelintError")
    """A server that only judges requests has no use for the ops."""

    def __getattr__(name: str) -> object:
        """Load the library when it is first used, and all of it, so that no analysis has to wait for an import.

        The command line never gets here. It starts sooner by loading only what its graphs need.
        """
        public = import_module("shapelint.api.public")
        if name != "__all__" and name not in public.__all__:
            raise AttributeError(f"module 'shapelint' has no attribute '{name}'")
        if name in _WITHOUT_OPS:
            return getattr(public, name)
        import_module("shapelint.api.preloading").load_analyses()
        globals().update({each: getattr(public, each) for each in public.__all__}, __all__=public.__all__)
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")
