"""Why a module cannot be read. Only damage says anything about whether it runs."""

from shapelint.errors import LoadError


class DamagedModuleError(LoadError):
    """A module that is truncated or corrupt."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"damaged StableHLO module: {problem}")


class UnsupportedModuleError(LoadError):
    """A module that may be sound, but is in another encoding or beyond a limit of the reader."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"unsupported StableHLO module: {problem}")
