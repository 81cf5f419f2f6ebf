"""Record the versioned ops of VHLO, for `shapelint.formats.stablehlo.versions`.

    python tools/record_vhlo.py

It needs the newest TensorFlow, whose wheel has the C++ that is generated from the dialect's definition.
"""

import re
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

from shapelint.formats.stablehlo.versions import TABLE

DIALECT = "tensorflow/include/external/stablehlo/stablehlo/dialect"


def stored_attributes(source: str, op_class: str) -> list[str]:
    """In the order in which the op writes them as properties."""
    body = re.search(rf"^void {op_class}::writeProperties\(.*?^}}", source, re.MULTILINE | re.DOTALL)
    if not body:
        return []
    attributes = re.findall(r"writer\.writeAttribute\(prop\.(\w+)\)", body[0])
    if len(attributes) != body[0].count("writer") - 1:  # the parameter's declaration is the one other mention
        raise SystemExit(f"{op_class} stores something other than required attributes, which the reader must learn")
    return attributes


def main() -> None:
    wheel = distribution(packages_distributions()["tensorflow"][0])
    folder = Path(str(wheel.locate_file(DIALECT)))
    header = (folder / "VhloOps.h.inc").read_text("utf-8")
    source = (folder / "VhloOps.cpp.inc").read_text("utf-8")
    names = dict(re.findall(r'^class (\w+) : public ::mlir::Op<.*?"(vhlo\.[\w-]+)"', header, re.MULTILINE | re.DOTALL))
    versions = dict(re.findall(r"(\w+)::getMinVersion\(\) {\s*return mlir::vhlo::Version\(([\d, ]+)\)", source))
    rows = sorted(
        [names[op_class], version.replace(", ", "."), *stored_attributes(source, op_class)]
        for op_class, version in versions.items()
    )
    if not rows or len(rows) != len(set(names.values())):
        raise SystemExit(f"the {len(rows)} ops that have a version do not have a name each")
    TABLE.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8", newline="\n")
    print(f"{len(rows)} ops of VHLO, from TensorFlow {wheel.version}")


if __name__ == "__main__":
    main()
