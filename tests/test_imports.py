"""No module imports itself by way of others. The layers of packages are import-linter's to hold."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import shapelint

ROOT = Path(shapelint.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imported_by(path):
    """Imports inside functions and under TYPE_CHECKING count too."""
    for statement in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(statement, ast.ImportFrom) and statement.module in MODULES:
            for alias in statement.names:
                submodule = f"{statement.module}.{alias.name}"
                yield submodule if submodule in MODULES else statement.module


def test_there_is_no_cycle():
    order = list(TopologicalSorter({name: set(imported_by(path)) for name, path in MODULES.items()}).static_order())
    assert order.index("shapelint.refiner.effects") < order.index("shapelint.refiner.engine")
