"""How time and memory grow with the input, for ``benchmark.py growth``.

A case runs in one new process on three inputs, each ten times the one before. The first only warms the process up: its
start and its imports would hide a quadratic term. Memory is how far the process's peak rises above what it was then.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import scaling

MAX_GROWTH = 13
"""How many times the time, and the memory, ten times the input may take."""
_HELD_MEGABYTES = 2
"""Added to each rise, for what fits in the memory that the warm-up has left with the allocator."""
_PEAKS_IN_A_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e3
_TIMED = Path(__file__).with_name("timed.py")


class Case(NamedTuple):
    work: str
    """As `timed` names it."""
    fill: Callable[[Path, int], None]
    size: int
    """The smaller of the two that are compared."""
    needs: str | None = None
    """A module. The case runs under the Python that has it, which must have shapelint too."""

    @property
    def name(self) -> str:
        return f"{self.work} {self.fill.__name__}"


CASES = [
    Case("check", scaling.json_files, 2000),
    Case("check", scaling.missing_inputs, 1000),
    Case("check", scaling.uncalled_functions, 400),
    Case("check", scaling.uncalled_chain, 500),
    Case("check", scaling.signatures, 500),
    Case("infer", scaling.embedded_inputs, 100),
    # In these three, only the larger input has a broadcast that outgrows the limit on a formula.
    Case("infer", scaling.summed_inputs, 50),
    Case("infer", scaling.summed_inputs, 100),
    Case("infer", scaling.cached_decoder, 240),
    Case("infer", scaling.signatures, 1000),
    Case("infer", scaling.demanding_signatures, 100),
    Case("infer", scaling.called_signatures, 100),
    Case("cost", scaling.embedded_inputs, 100),
    Case("diff", scaling.embedded_inputs, 100),
    Case("diff", scaling.paired_inputs, 50),
    Case("check", scaling.guarded_logarithms, 100),
    Case("check", scaling.faulty_logarithms, 100),
    Case("check", scaling.logarithms_in_calls, 100),
    Case("check", scaling.logarithms_in_loops, 50),
    Case("check", scaling.jax_layers, 50, "jax"),
    Case("infer", scaling.jax_layers, 50, "jax"),
    Case("infer_xla", scaling.dense_layers, 100),
    Case("infer_xla", scaling.signatures, 100),
    Case("infer_serving", scaling.dense_layers, 100),
    Case("infer_serving", scaling.signatures, 100),
    Case("infer_tflite", scaling.dense_layers, 100),
    Case("infer_tflite", scaling.signatures, 100),
    Case("infer", scaling.tfjs_layers, 100),
    Case("simplify", scaling.idle_layers, 100),
    Case("violations", scaling.many_inputs, 1000),
    Case("violations", scaling.long_inputs, 50_000),
    Case("violations_of_arrays", scaling.long_inputs, 50_000, "numpy"),
    Case("fit", scaling.keras_layers, 20, "tensorflow"),
    Case("fit_once_traced", scaling.keras_layers, 20, "tensorflow"),
]


class Pair(NamedTuple):
    small: float
    large: float

    @property
    def ratio(self) -> float:
        return self.large / self.small

    def spelt(self, unit: str) -> str:
        return f"{self.small:>7.3f} {self.large:>8.3f} {unit:<2} {self.ratio:>5.1f}x"


def too_steep(cases: Iterable[Case], folder: Path, pythons: Mapping[str, str], repeats: int, calls: bool) -> list[str]:
    """Print a row for each case, and give the names of those that grow too fast. ``pythons`` are by module."""
    failed = []
    for case in cases:
        python = pythons.get(case.needs or "", sys.executable)
        if case.needs and python == sys.executable and not find_spec(case.needs):
            option = f": give --{case.needs} PYTHON" if case.needs in pythons else ""
            print(f"{case.name:<34} skipped, as it needs {case.needs}{option}")
            continue
        inputs = [_input(case, count, folder, python) for count in (case.size // 10, case.size, case.size * 10)]
        runs = [_measured(case, inputs, python, calls) for _ in range(repeats)]
        effort, memory = (Pair(*map(min, zip(*pairs))) for pairs in zip(*runs))
        print(f"{case.name:<34} {case.size:>6}", effort.spelt("M" if calls else "s"), memory.spelt("MB"), flush=True)
        if max(effort.ratio, memory.ratio) > MAX_GROWTH:
            failed.append(case.name)
    return failed


def _input(case: Case, count: int, parent: Path, python: str) -> Path:
    """It is made in another process, since a child inherits its parent's peak memory."""
    folder = parent / f"{case.fill.__name__}_{count}"
    if not folder.exists():
        folder.mkdir()
        _output_of(python, scaling.__file__, case.fill.__name__, folder, count)
    return folder


def _measured(case: Case, inputs: list[Path], python: str, calls: bool) -> tuple[Pair, Pair]:
    """Seconds or millions of calls, and megabytes."""
    measured = json.loads(_output_of(python, _TIMED, case.work, *inputs, *(["--calls"] if calls else [])))
    efforts = [each / 1e6 if calls else each for each in measured["efforts"][1:]]
    warm, *peaks = (each / _PEAKS_IN_A_MEGABYTE for each in measured["peaks"])
    return Pair(*efforts), Pair(*(peak - warm + _HELD_MEGABYTES for peak in peaks))


def _output_of(*command: object) -> str:
    words = list(map(str, command))
    result = subprocess.run(words, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(words)} exited with {result.returncode}:\n{result.stderr}")
    return result.stdout
