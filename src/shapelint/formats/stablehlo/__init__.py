"""StableHLO modules as an ``XlaCallModule`` node holds them: MLIR bytecode in the versioned dialect, VHLO.

`read_module` gives the records of `ir`, whose types and attributes are those of `types`, `constants` and plain Python.
"""

from shapelint.formats.stablehlo.errors import DamagedModuleError, UnsupportedModuleError
from shapelint.formats.stablehlo.reader import read_module

__all__ = ["DamagedModuleError", "UnsupportedModuleError", "read_module"]
