"""Record which choices of an attr XLA's kernels take, in the file that `shapelint.registry.xla` reads.

Seeded cases of each op are run with each value of each flag and enumeration, by the CPU's kernel and then by XLA's.
Run it as ``python -m tools.record_xla_attrs``, with the newest TensorFlow.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any

from shapelint.registry import OpDef, catalogue, kernels
from shapelint.registry.xla import Support
from shapelint.types import dtypes
from tools.differential import corpus
from tools.differential.cases import Array, Blur, Case, Sight, build, with_defaults
from tools.differential.generation import Generator, is_modest
from tools.differential.oracle import Oracle

_TRIES = 20
_CASES = 3
_NOT_PLAIN = ("Xla", "_", "Collective", "Uniform", "Tensor", "Stack")
"""How the names begin of ops that have no CPU kernel to compare with, or that need other nodes around them."""


def _ones(*shape: int) -> Array:
    return Array(shape, (1,) * math.prod(shape))


def _window_examples(size: int) -> Iterator[tuple[str, dict[str, Any], list[Array]]]:
    """A window of one element on a cube fits every padding and layout."""
    for rank, suffix in ((4, ""), (5, "3D")):
        cube, kernel = _ones(*[size] * rank), _ones(*[1] * (rank - 2), size, size)
        sizes, kernel_sizes = (Array((rank,), each.shape) for each in (cube, kernel))
        window = {"strides": (1,) * rank, "padding": "SAME"}
        pool = {**window, "ksize": (1,) * rank}
        yield from ((f"{kind}Pool{suffix}", pool, [cube]) for kind in ("Avg", "Max"))
        yield f"AvgPool{suffix}Grad", pool, [sizes, cube]
        yield from ((f"MaxPool{suffix}{kind}", pool, [cube] * 3) for kind in ("Grad", "GradGrad"))
        convolution, version = ("Conv2D", "") if rank == 4 else ("Conv3D", "V2")
        yield convolution, window, [cube, kernel]
        yield f"{convolution}BackpropInput{version}", window, [sizes, kernel, cube]
        yield f"{convolution}BackpropFilter{version}", window, [cube, kernel_sizes, cube]
    cube, kernel = _ones(*[size] * 4), _ones(1, 1, size, 1)
    window = {"strides": (1,) * 4, "padding": "SAME"}
    yield "DepthwiseConv2dNativeBackpropInput", window, [Array((4,), cube.shape), kernel, cube]
    yield "DepthwiseConv2dNativeBackpropFilter", window, [cube, Array((4,), kernel.shape), cube]


@cache
def examples() -> dict[str, list[Case]]:
    """For the ops of which random cases seldom run, or miss what matters."""
    found = defaultdict(list)
    for size in (2, 3):
        listed = [
            *_window_examples(size),
            ("MirrorPad", {"mode": "REFLECT"}, [_ones(size), _ones(1, 2)]),
            ("NonMaxSuppressionV4", {}, [_ones(size, 4), _ones(size), _ones(), _ones(), _ones()]),
            *((op, {"incompatible_shape_error": False}, [_ones(2), _ones(size)]) for op in ("Equal", "NotEqual")),
        ]
        for name, attrs, inputs in listed:
            op = catalogue.lookup(name)
            found[name].append(Case(op, {"T": dtypes.FLOAT32, **attrs}, tuple(inputs)))
    return found


def choices(op: OpDef) -> dict[str, tuple[Any, ...]]:
    flags = {attr.name: (False, True) for attr in op.attrs if attr.type == "bool"}
    return flags | {attr.name: attr.allowed for attr in op.attrs if attr.type == "string" and attr.allowed}


def with_choice(case: Case, name: str, value: Any) -> Case:
    """Explicit padding comes with its amounts, and no other padding does."""
    attrs = with_defaults(case.op, {**case.attrs, name: value})
    if name == "padding" and any(attr.name == "explicit_paddings" for attr in case.op.attrs):
        attrs["explicit_paddings"] = (0,) * 8 if value == "EXPLICIT" else ()
    return case._replace(attrs=attrs)


class Trials:
    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle
        self._ran: dict[tuple[bytes, str], bool] = {}

    def runs(self, case: Case, device: str) -> bool:
        graph, _ = build(case, [Blur(Sight.HIDDEN)] * len(case.inputs))
        trial = graph.proto.SerializeToString(deterministic=True), device
        if trial not in self._ran:
            self._ran[trial] = self._oracle.run(*trial) is not None
        return self._ran[trial]

    def cases(self, op: OpDef, templates: list[corpus.Template]) -> list[Case]:
        """Some that the CPU runs, whose dtypes XLA has. Kernels skip their work on an empty input."""
        generator, found = Generator(op, Random(op.name)), []
        for _ in range(_TRIES):
            case = generator.accepted(templates)
            has_kernel = kernels.exists(op.name, with_defaults(op, case.attrs), kernels.XLA_DEVICES["CPU"])
            is_filled = all(array.elements or len(array.shape) == 1 for array in case.inputs)
            if has_kernel and is_filled and is_modest(case) and self.runs(case, "CPU"):
                found.append(case)
            if len(found) == _CASES:
                break
        return found

    def verdicts(self, op: OpDef, templates: list[corpus.Template]) -> Iterator[tuple[str, Any, Support]]:
        """A failure of a random case counts against a value only if XLA compiles the same case with another.

        A layout is never called refused: it changes what the shapes mean, and the CPU runs some that are then wrong.
        """
        outcomes: defaultdict[tuple[str, Any], list[bool]] = defaultdict(list)
        for case in examples().get(op.name) or self.cases(op, templates):
            for name, values in choices(op).items():
                variants = {value: with_choice(case, name, value) for value in values}
                compiled = {
                    value: self.runs(each, "XLA_CPU") for value, each in variants.items() if self.runs(each, "CPU")
                }
                if any(compiled.values()) or op.name in examples():
                    for value, outcome in compiled.items():
                        outcomes[name, value].append(outcome)
        for (name, value), seen in sorted(outcomes.items()):
            if all(seen):
                yield name, value, Support.TAKEN
            else:
                yield (
                    name,
                    value,
                    Support.UNSURE if any(seen) or len(seen) < 2 or name == "data_format" else Support.REFUSED,
                )


def lines() -> Iterator[str]:
    templates, oracle = corpus.templates(), Oracle()
    trials = Trials(oracle)
    for name in catalogue.lines():
        op = catalogue.lookup(name)
        if op and choices(op) and kernels.groups(name, kernels.XLA_DEVICES["CPU"]) and not name.startswith(_NOT_PLAIN):
            verdicts = trials.verdicts(op, templates.get(name, []))
            if fields := [f"{attr}={value} {support.value}" for attr, value, support in verdicts]:
                yield "\t".join([name, *fields])
    oracle.close()


def main() -> None:
    catalogue.write_lines("xla_attrs.tsv", lines())


if __name__ == "__main__":
    main()
