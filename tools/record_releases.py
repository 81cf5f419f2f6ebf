"""Record how releases of TensorFlow differ from the catalogue, in the files that `shapelint.registry.releases` reads.

    python tools/record_releases.py venvs/*/bin/python

Give one interpreter for each release, the catalogue's among them. They need TensorFlow, but not shapelint.
"""

import argparse
import json
import subprocess
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from shapelint.proto import message_class
from shapelint.registry import REQUIRED, AttrDef, OpDef, catalogue
from shapelint.types import DType, dtypes

# This runs under each interpreter, which may be as old as Python 3.5.
PROBE = """
import json
import tensorflow as tf
from tensorflow.core.framework import types_pb2
try:
    from tensorflow.python.client import pywrap_tf_session as c_api
except ImportError:
    from tensorflow.python import pywrap_tensorflow as c_api

graph = tf.compat.v1.GraphDef()
graph.node.add(name="n", op="NoOp").attr["undeclared"].b = True
try:
    with tf.Graph().as_default():
        tf.import_graph_def(graph)
    unknown_attrs = "ignores"
except ValueError:
    unknown_attrs = "refuses"

print(json.dumps({
    "version": tf.__version__,
    "graph_def_version": tf.version.GRAPH_DEF_VERSION,
    "unknown_attrs": unknown_attrs,
    "dtypes": list(types_pb2.DataType.values()),
    "ops": c_api.TF_GetBuffer(c_api.TF_GetAllOpList()).hex(),
}))
"""


class Wheel(NamedTuple):
    number: tuple[int, ...]
    graph_def_version: int
    unknown_attrs: str
    dtypes: set[DType | None]
    ops: dict[str, OpDef]

    @property
    def name(self) -> str:
        return ".".join(map(str, self.number))


def probe(interpreter: str) -> Wheel:
    run = subprocess.run([interpreter, "-c", PROBE], capture_output=True, text=True, check=False)
    if run.returncode:
        raise SystemExit(f"{interpreter} failed:\n{run.stderr}")
    found = json.loads(run.stdout.splitlines()[-1])
    return Wheel(
        tuple(map(int, found["version"].split(".")[:2])),
        found["graph_def_version"],
        found["unknown_attrs"],
        set(map(dtypes.BY_NUMBER.get, found["dtypes"])),
        {op.name: OpDef.from_proto(op) for op in message_class("OpList").FromString(bytes.fromhex(found["ops"])).op},
    )


def spell_spans(chosen: Iterable[str], wheels: list[Wheel]) -> str:
    names, chosen = [wheel.name for wheel in wheels], set(chosen)
    runs = [list(run) for is_chosen, run in groupby(names, chosen.__contains__) if is_chosen]
    return ",".join(f"{run[0]}-{'' if run[-1] == names[-1] else run[-1]}" for run in runs)


def features(op: str, wheels: list[Wheel]) -> Iterator[tuple[str, set[str]]]:
    """The features of an op whose releases are not the ones that a reader would assume."""
    attrs = {wheel.name: {attr.name: attr for attr in wheel.ops[op].attrs} for wheel in wheels if op in wheel.ops}
    if len(attrs) != len(wheels):
        yield "*", set(attrs)
    for name in sorted({name for declared in attrs.values() for name in declared}):
        declared = {release: each[name] for release, each in attrs.items() if name in each}
        if len(declared) != len(attrs):
            yield name, set(declared)
        needing = {release for release, attr in declared.items() if attr.default is REQUIRED}
        if needing and len(needing) != len(attrs):
            yield f"{name}?", attrs.keys() - needing
        yield from value_features(name, declared)


def value_features(name: str, declared: dict[str, AttrDef]) -> Iterator[tuple[str, set[str]]]:
    unrestricted = {release for release, attr in declared.items() if not attr.allowed}
    if unrestricted and len(unrestricted) != len(declared):
        yield f"{name}=*", unrestricted
    for value in sorted({value for attr in declared.values() for value in attr.allowed}, key=str):
        allowing = unrestricted | {release for release, attr in declared.items() if value in attr.allowed}
        if allowing != (unrestricted or set(declared)):
            yield f"{name}={value}", allowing


def accepts_more(old: OpDef, new: OpDef | None) -> bool:
    """Whether some node fits the old signature and not the new one."""
    if new is None:
        return True
    had = {attr.name: attr for attr in old.attrs}
    for attr in new.attrs:
        before = had.get(attr.name)
        if attr.default is REQUIRED and not (before and before.default is REQUIRED):
            return True
        if before and attr.allowed and not (before.allowed and set(before.allowed) <= set(attr.allowed)):
            return True
    return False


def history_lines(ops: list[str], wheels: list[Wheel]) -> Iterator[str]:
    for op in ops:
        if fields := [f"{feature} {spell_spans(having, wheels)}" for feature, having in features(op, wheels)]:
            yield "\t".join([op, *fields])


def former_lines(ops: list[str], wheels: list[Wheel]) -> Iterator[str]:
    for op in ops:
        releases_by_line: dict[str, list[str]] = {}
        for wheel in wheels:
            if op in wheel.ops and accepts_more(wheel.ops[op], wheels[-1].ops.get(op)):
                releases_by_line.setdefault(catalogue.format_line(wheel.ops[op]), []).append(wheel.name)
        yield from (f"{spell_spans(releases, wheels)}\t{line}" for line, releases in releases_by_line.items())


def release_lines(wheels: list[Wheel]) -> Iterator[str]:
    for wheel, before in zip(wheels, [wheels[0], *wheels]):
        added = " ".join(sorted(str(dtype) for dtype in wheel.dtypes - before.dtypes if dtype and not dtype.is_ref))
        yield f"{wheel.name}\t{wheel.graph_def_version}\t{wheel.unknown_attrs}\t{added or '-'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("interpreters", nargs="+")
    by_number = {wheel.number: wheel for wheel in map(probe, parser.parse_args().interpreters)}
    wheels = [by_number[number] for number in sorted(by_number)]
    if wheels[-1].graph_def_version != catalogue.GRAPH_DEF_VERSION:
        raise SystemExit("the newest release must be the catalogue's: run tools/record_ops.py with it first")
    dropped = {op for wheel in wheels for op in wheel.ops} - wheels[-1].ops.keys()
    ops = sorted(catalogue.lines().keys() | dropped)
    catalogue.write_lines("releases.tsv", release_lines(wheels))
    catalogue.write_lines("history.tsv", history_lines(ops, wheels))
    catalogue.write_lines("former_ops.tsv", former_lines(ops, wheels))
    print(f"{len(wheels)} releases; {len(dropped)} ops are only in old ones")


if __name__ == "__main__":
    main()
