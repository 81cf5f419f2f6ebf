"""Record which releases of TensorFlow read each versioned op of StableHLO, for `shapelint.registry.releases`.

    pip download --no-deps -d wheels 'tensorflow-cpu==2.14.*'    # and so on, for each release
    python tools/record_module_ops.py wheels/*.whl

The wheels are not installed. An op that a release knows is named in its library.
"""

import argparse
import re
import zipfile
from collections import defaultdict
from pathlib import Path

from shapelint.registry import catalogue

_OP = re.compile(rb"vhlo\.[a-z][a-z_0-9-]*_v\d")
_CHUNK = 1 << 24
_OVERLAP = 128


def ops_in(wheel: Path) -> set[str]:
    found: set[bytes] = set()
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if re.search(r"/libtensorflow_(cc|framework)\.so", name):
                with archive.open(name) as library:
                    tail = b""
                    while chunk := library.read(_CHUNK):
                        found.update(_OP.findall(tail + chunk))
                        tail = chunk[-_OVERLAP:]
    if not found:
        raise SystemExit(f"{wheel} names no versioned op")
    return {op.decode() for op in found}


def release_of(wheel: Path) -> tuple[int, ...]:
    return tuple(map(int, wheel.name.split("-")[1].split(".")[:2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheels", nargs="+", type=Path)
    releases = defaultdict(list)
    for wheel in sorted(parser.parse_args().wheels, key=release_of):
        for op in ops_in(wheel):
            releases[op].append("{}.{}".format(*release_of(wheel)))
    # An op is never withdrawn, so the first release that has it says all.
    catalogue.write_lines("module_ops.tsv", (f"{op}\t{having[0]}-" for op, having in sorted(releases.items())))


if __name__ == "__main__":
    main()
