"""Write the index that says which module has each op's definition, or check that it is current."""

import argparse
import sys
from importlib import import_module

from shapelint.registry.built_in import BUILT_IN, INDEX, rule_modules


def registered_by(module: str) -> set[str]:
    """The ops that have rules once ``module`` alone is imported, with the modules that it imports in turn."""
    BUILT_IN.clear()
    for name in [name for name in sys.modules if name.startswith("shapelint.ops.")]:
        del sys.modules[name]
    import_module(module)
    return set(BUILT_IN)


def index() -> str:
    registered = {module: registered_by(module) for module in rule_modules()}
    lines, seen = [], set()
    for module in sorted(registered, key=lambda module: (len(registered[module]), module)):  # imports come first
        if own := registered[module] - seen:
            lines.append("\t".join([module, *sorted(own)]) + "\n")
            seen |= own
    return "".join(sorted(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the shipped file is out of date")
    if not parser.parse_args().check:
        INDEX.write_text(index(), "utf-8", newline="\n")
    elif INDEX.read_text("utf-8") != index():
        sys.exit(f"{INDEX.name} is out of date: run tools/index_rules.py")


if __name__ == "__main__":
    main()
