"""Compile protos/ into the descriptor set that ships with the package, or check that it is current."""

import argparse
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "protos"
TARGET = ROOT / "src" / "shapelint" / "proto" / "descriptors.bin"


def compile_sources() -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "descriptors.bin")
        names = sorted(path.name for path in SOURCES.glob("*.proto"))
        if protoc.main(["protoc", f"-I{SOURCES}", "--include_imports", f"--descriptor_set_out={output}", *names]):
            sys.exit("protoc failed")
        return output.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the shipped file is out of date")
    check = parser.parse_args().check
    compiled = compile_sources()
    if not check:
        TARGET.write_bytes(compiled)
    elif FileDescriptorSet.FromString(compiled) != FileDescriptorSet.FromString(TARGET.read_bytes()):
        sys.exit(f"{TARGET.name} is out of date: run tools/build_protos.py")


if __name__ == "__main__":
    main()
