"""TF.js, in a process of Node."""

import base64
import json
import re
import select
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from shapelint.types import DType
from tools.differential.cases import Case

_SECONDS_PER_CASE = 10
_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s", "type": "type", "shape": "shape"}
_NUMPY = {"float32": np.float32, "int32": np.float64, "bool": np.float64, "complex64": np.float32}


class Thrown(Exception):
    pass


def narrowed(dtype: DType) -> str:
    """The dtype in which TF.js keeps a tensor of TensorFlow's ``dtype``."""
    return {"float": "float32", "complex": "complex64", "bool": "bool", "string": "string"}.get(dtype.kind, "int32")


class NodeJs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._start()

    def _start(self) -> None:
        command = ["node", Path(__file__).with_name("server.js").resolve()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, cwd=self._folder, text=True, **pipes)
        if not (greeting := self._process.stdout.readline()):
            raise SystemExit(f"Node could not load @tensorflow/tfjs from {self._folder}")
        self.version = json.loads(greeting)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def has_op(self, op: str) -> bool:
        """A node without its attrs fails in any case. What tells is whether TF.js gets as far as to miss them."""
        nodes = [{"name": "x", "op": "Placeholder"}, {"name": "y", "op": op, "input": ["x"] * 3}]
        answer = self._ask(nodes, {"x": {"dtype": "float32", "shape": [1], "elements": [1]}}, ["y"])
        return not re.match(r"Unknown op |Node type \w+ is not implemented", answer.get("error", ""))

    def run(self, case: Case, arrays: list[np.ndarray], count: int) -> list[tuple[str, list[int], np.ndarray]]:
        """The dtype, the shape and the flat elements of the node's first ``count`` outputs."""
        feeds = {f"in{port}": _feed(array, dtype) for port, (array, dtype) in enumerate(zip(arrays, case.dtypes))}
        attrs = {
            attr.name: _attr(attr.type, case.attrs[attr.name]) for attr in case.op.attrs if attr.name in case.attrs
        }
        nodes = [{"name": name, "op": "Placeholder"} for name in feeds]
        nodes.append({"name": "op", "op": case.op.name, "input": list(feeds), "attr": attrs})
        answer = self._ask(nodes, feeds, [f"op:{port}" for port in range(count)])
        if "error" in answer:
            raise Thrown(answer["error"])
        return [(each["dtype"], each["shape"], _elements(each)) for each in answer["outputs"]]

    def _ask(self, nodes: list[dict], feeds: dict[str, dict], fetches: list[str]) -> dict[str, Any]:
        print(json.dumps({"nodes": nodes, "feeds": feeds, "fetches": fetches}), file=self._process.stdin, flush=True)
        is_ready = select.select([self._process.stdout], [], [], _SECONDS_PER_CASE)[0]
        if is_ready and (line := self._process.stdout.readline()):
            return json.loads(line)
        self.close()
        self._start()
        return {"error": "Node hung or died"}


def _feed(array: np.ndarray, dtype: DType) -> dict[str, Any]:
    flat = array.ravel()
    match dtype.kind:
        case "complex":
            elements = [flat.real.tolist(), flat.imag.tolist()]
        case "string":
            elements = [text.decode() for text in flat]
        case _:
            elements = flat.tolist()
    return {"dtype": narrowed(dtype), "shape": array.shape, "elements": elements}


def _elements(output: dict[str, Any]) -> np.ndarray:
    if output["dtype"] not in _NUMPY:
        return np.array([text.encode() for text in output["elements"]], object)
    numbers = np.array(output["elements"], _NUMPY[output["dtype"]])
    return numbers.view(np.complex64) if output["dtype"] == "complex64" else numbers


def _attr(kind: str, value: Any) -> dict[str, Any]:
    """An attr as the converter writes it, which leaves out the field of an empty list."""
    if kind.startswith("list("):
        item = kind[5:-1]
        return {"list": {_FIELDS[item]: [_plain(item, each) for each in value]} if value else {}}
    return {_FIELDS[kind]: _plain(kind, value)}


def _plain(kind: str, value: Any) -> Any:
    match kind:
        case "int":
            return str(value)
        case "string":
            return base64.b64encode(value.encode()).decode()
        case "type":
            return value.enum_name
        case "shape":
            return {"dim": [{"size": str(size)} for size in value]}
    return value
