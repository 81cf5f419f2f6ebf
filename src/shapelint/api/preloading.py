"""Importing all that an analysis may come to need. The command line leaves that until a graph needs it."""

from importlib import import_module

from shapelint.registry.built_in import load_all, modules_in

_PACKAGES = ("types", "refiner", "tracing", "passes", "checks", "targets.tensorflow")


def load_analyses() -> None:
    load_all()
    for package in _PACKAGES:
        for module in modules_in(f"shapelint.{package}"):
            import_module(module)
