"""Record the signatures of the ops that TensorFlow Text and Decision Forests add, for `shapelint.registry.providers`.

Run this where ``tensorflow-text`` and ``tensorflow-decision-forests`` are installed.
"""

from importlib import import_module

from record_ops import registered_ops

from shapelint.registry import catalogue

LIBRARIES = ("tensorflow_text", "tensorflow_decision_forests")


def main() -> None:
    own = registered_ops()
    for library in LIBRARIES:
        print(library, import_module(library).__version__)
    added = [op for name, op in sorted(registered_ops().items()) if name not in own]
    catalogue.write_lines("library_ops.tsv", map(catalogue.format_line, added))


if __name__ == "__main__":
    main()
