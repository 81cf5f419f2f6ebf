"""Making an op's nodes: from its seeds, and then by changing those that TensorFlow took."""

from collections import defaultdict
from math import prod
from random import Random

from shapelint.registry import REQUIRED, OpDef
from shapelint.rules.binding import lay_out
from shapelint.targets.tfjs.features import DATA_TYPES
from shapelint.types import DType
from tools.differential.cases import Array, Case, with_defaults
from tools.differential.generation import Generator, is_modest
from tools.differential.oracle import Oracle
from tools.differential.proofs.variations import with_attr, with_rank
from tools.record_tfjs import seeds
from tools.record_tfjs.node_js import NodeJs
from tools.record_tfjs.trials import Outcome, Trial, try_case

_DTYPES = [
    DType.named(name)
    for name in ("float16", "float32", "float64", "int32", "int64", "uint8", "bool", "string", "complex64")
]
"""TF.js has no others to speak of. They are tried only in the seeds, and stay unproved."""
_MAX_RANK = 6
_MAX_ELEMENTS = 3000
_TRIES_PER_TRIAL = 3
_MAX_DEATHS = 3


class Search:
    def __init__(self, op: OpDef, seed: int, tensorflow: Oracle, tfjs: NodeJs) -> None:
        self._op = op
        self._random = Random(f"{seed} {op.name}")
        self._generator = Generator(op, self._random)
        self._templates = seeds.templates(op)
        self._tensorflow, self._tfjs = tensorflow, tfjs
        self._last_death = tensorflow.deaths + _MAX_DEATHS
        self._parents: defaultdict[str, list[Case]] = defaultdict(list)
        """By feature, so that the rare ones are varied as often as the common."""

    def round(self, count: int) -> list[Trial]:
        """Up to ``count`` new trials, and as many again for every three attrs."""
        trials, count = [], count * (1 + len(self._op.attrs) // 3)
        for _ in range(count * _TRIES_PER_TRIAL):
            if len(trials) == count or self._tensorflow.deaths >= self._last_death:
                break
            case = self._next_case()
            if not (_is_small(case) and _counts_its_operands(case)):
                continue
            if trial := try_case(case, self._random.random() < 0.6, self._tensorflow, self._tfjs):
                trials.append(trial)
                is_telling = (trial.outcome is Outcome.AGREED and not trial.is_empty) or self._random.random() < 0.1
                for feature in sorted(trial.features.certain | trial.departures) if is_telling else ():
                    self._parents[feature].append(case)
        return trials

    def _next_case(self) -> Case:
        random = self._random
        if self._parents and random.random() < 0.65:
            case = self._changed(random.choice(random.choice(list(self._parents.values()))))
        else:
            is_seeded = self._templates and random.random() < 0.9
            case = (
                self._generator.from_template(random.choice(self._templates))
                if is_seeded
                else self._generator.from_signature()
            )
            case = case._replace(attrs=with_defaults(self._op, case.attrs))
            case = self._changed(case) if random.random() < 0.4 else case
        if random.random() < 0.25:
            case = self._retyped(case)
        return self._refilled(case) if _is_small(case) and random.random() < 0.8 else case

    def _changed(self, case: Case) -> Case:
        mutant = self._generator.mutant
        changes = [
            mutant,
            mutant,
            mutant,
            mutant,
            self._retyped,
            self._reranked,
            self._reranked,
            self._with_less_stated,
        ]
        return self._random.choice(changes)(case)

    def _retyped(self, case: Case) -> Case:
        if not (attrs := [attr for attr in self._op.attrs if attr.type == "type"]):
            return case
        attr = self._random.choice(attrs)
        choices = [dtype for dtype in _DTYPES if dtype in attr.allowed or not attr.allowed]
        return with_attr(attr.name, self._random.choice(choices), case) if choices else case

    def _reranked(self, case: Case) -> Case:
        return with_rank(self._random.randint(0, _MAX_RANK), self._random, case)

    def _with_less_stated(self, case: Case) -> Case:
        """Older converters know fewer attrs."""
        defaults = {attr.name: attr.default for attr in self._op.attrs if attr.default is not REQUIRED}
        attrs = with_defaults(self._op, case.attrs)
        optional = [name for name, default in defaults.items() if attrs[name] == default]
        dropped = self._random.sample(optional, min(len(optional), self._random.randint(1, 3)))
        return case._replace(attrs={name: value for name, value in attrs.items() if name not in dropped})

    def _refilled(self, case: Case) -> Case:
        """New elements for the data, so that a wrong result is not right by chance. Axes and indices stay."""
        spans = lay_out(self._op.inputs, with_defaults(self._op, case.attrs)).spans
        data = {port for arg in self._op.inputs if arg.type_attr in DATA_TYPES for port in range(*spans[arg.name])}
        inputs = []
        for port, (array, dtype) in enumerate(zip(case.inputs, case.dtypes)):
            is_new = dtype.kind in ("float", "complex") or (dtype.is_integer and port in data)
            elements = self._numbers(dtype, len(array.elements)) if is_new else array.elements
            inputs.append(Array(array.shape, elements))
        return case._replace(inputs=tuple(inputs))

    def _numbers(self, dtype: DType, count: int) -> tuple[float, ...]:
        """Every float dtype holds these floats exactly. Some of the integers overflow a narrow dtype when combined."""
        if dtype.is_integer:
            low, high = self._random.choice(((0, 3), (1, 9), (-9, 9), (-300, 300))) if dtype.bits > 8 else (1, 255)
            return tuple(dtype.wrap(self._random.randint(low, high)) for _ in range(count))
        low, high, unit = self._random.choice(((1, 127, 128), (-200, 200, 64), (-200, 200, 64), (-16, 16, 2)))
        return tuple(number / unit for number in self._random.choices(range(low, high + 1), k=count))


def _counts_its_operands(case: Case) -> bool:
    """The signature of a fused convolution does not tie ``num_args`` to its inputs, but shapelint's reader does."""
    return case.attrs.get("num_args") in (None, len(case.inputs) - 2)


def _is_small(case: Case) -> bool:
    return is_modest(case) and all(len(elements) == prod(shape) <= _MAX_ELEMENTS for shape, elements in case.inputs)
