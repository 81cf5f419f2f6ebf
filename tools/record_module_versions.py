"""Record which versions of XlaCallModule each release of TensorFlow runs, for `shapelint.registry.releases`.

    python tools/record_module_versions.py venvs/*/bin/python

Give one interpreter for each release whose op has the attr ``version``. They need TensorFlow, but not shapelint.
"""

import argparse
import json
import subprocess

from shapelint.registry import catalogue

# Some versions want the module in another encoding. Only a refusal of the version itself counts.
PROBE = """
import json
import tensorflow as tf
from tensorflow.compiler.tf2xla.ops.gen_xla_ops import xla_call_module

MODULE = "module { func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> } }"

def is_taken(version):
    if version >= 4 and tf.__version__.startswith("2.12."):
        return False  # it never looks at the version, but cannot parse the bytecode that modules are from 4 on
    platforms = {"platforms": ["CPU"]} if version > 5 else {}
    try:
        xla_call_module([1.0], version, MODULE, Sout=[[]], Tout=[tf.float32], dim_args_spec=[], **platforms)
    except tf.errors.OpError as error:
        return f"with version {version} is not supported" not in error.message
    return True

print(json.dumps([tf.__version__, [version for version in range(32) if is_taken(version)]]))
"""


def probe(interpreter: str) -> tuple[tuple[int, ...], list[int]]:
    release, versions = json.loads(subprocess.check_output([interpreter, "-c", PROBE], text=True).splitlines()[-1])
    return tuple(map(int, release.split(".")[:2])), versions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("interpreters", nargs="+")
    found = sorted(map(probe, parser.parse_args().interpreters))
    lines = [f"{major}.{minor}\t{min(versions)}\t{max(versions)}" for (major, minor), versions in found]
    catalogue.write_lines("module_versions.tsv", lines)


if __name__ == "__main__":
    main()
