"""The attack on one op."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, cycle, islice
from random import Random

from shapelint import OpDef, TensorType
from shapelint.types import substitute
from tests.graphs import Graph
from tools.differential import scope
from tools.differential.cases import Array, Case
from tools.differential.claims import Sizes
from tools.differential.corpus import Template
from tools.differential.generation import Generator, is_modest
from tools.differential.judging import Finding
from tools.differential.oracle import Oracle
from tools.differential.proofs import requests
from tools.differential.proofs.judging import Claims, claims_of, problems
from tools.differential.proofs.running import Ending, run
from tools.differential.proofs.variations import variations
from tools.differential.proofs.views import STYLES, Request, Style, View

_SEEDS = 3
_TRIES_FOR_SEEDS = 25
_STYLES_PER_VARIATION = 3
_REQUESTS_PER_VIEW = 6
_MAX_DEATHS = 4
_MAX_OUTPUT_ELEMENTS = 10 * requests.MAX_ELEMENTS
_LARGE_NUMBER = 1000


class Attack:
    def __init__(
        self, op: OpDef, oracle: Oracle, seed: int, analyze: Callable[[Graph], Claims | None] = claims_of
    ) -> None:
        self._op = op
        self._oracle = oracle
        self._random = Random(f"{seed} {op.name}")
        self._analyze = analyze
        self._device = scope.device_for(op)
        self.findings: list[Finding] = []
        self.endings: Counter[Ending] = Counter()
        """Of the requests that fitted a fully proved contract."""

    @property
    def was_cut_short(self) -> bool:
        """Each death costs a new process, and each hang a long wait."""
        return self.endings[Ending.KILLED] >= _MAX_DEATHS or self.endings[Ending.HUNG] > 0

    def carry_out(self, known: Sequence[Case], templates: list[Template], count: int | None = None) -> None:
        """Find a few cases that run, starting with the ``known`` ones, and try ``count`` variations of them.

        By default every variation has two turns.
        """
        random, generator = self._random, Generator(self._op, self._random)
        made = filter(is_modest, (generator.accepted(templates) for _ in range(_TRIES_FOR_SEEDS)))
        seeds = self._seeds(chain(known, made))
        if not seeds:
            return
        planned, varied = variations(self._op, random), []
        for index, variation in enumerate(islice(cycle(planned), 2 * len(planned) if count is None else count)):
            # Once every variation has had a turn, they pile up, since some faults need two things at once.
            piles_up = varied and random.random() < (0.7 if index >= len(planned) else 0.15)
            case = variation(random.choice(varied if piles_up else seeds))
            if any(self._runs(case, style) for style in random.sample(STYLES, _STYLES_PER_VARIATION)):
                varied.append(case)

    def _seeds(self, cases: Iterable[Case]) -> list[Case]:
        """Cases that are proved and run. Those with an empty input come last, since kernels then skip their checks."""
        full, empty = [], []
        for case in cases:
            if any(self._runs(case, style) for style in STYLES):
                (full if all(array.elements for array in case.inputs) else empty).append(case)
            if len(full) == _SEEDS or self.was_cut_short:
                break
        return full or empty

    def _runs(self, case: Case, style: Style) -> bool:
        """Whether a view of the case is proved, and some request for it runs."""
        if self.was_cut_short or any(math.prod(array.shape) > requests.MAX_ELEMENTS for array in case.inputs):
            return False
        ran_before = self.endings[Ending.RAN]
        view = View.of(case, style, self._random)
        claims = self._claims(view)
        if claims and not claims.contract.unproved:
            self._send_requests(view, claims)
        return self.endings[Ending.RAN] > ran_before

    def _claims(self, view: View) -> Claims | None:
        try:
            return self._analyze(view.graph)
        except Exception as error:
            self.findings.append(Finding("crashes shapelint", repr(error), view.describe(view.typical)))
            return None

    def _send_requests(self, view: View, claims: Claims) -> None:
        graph = view.graph.proto.SerializeToString()
        for request, sizes in requests.draw(claims.contract, view.typical, _REQUESTS_PER_VIEW, self._random):
            if self._gives_too_much(view, claims, request, sizes):
                continue
            outcome = run(self._oracle, graph, self._device, view.variables, request)
            self.endings[outcome.ending] += 1
            found = [Finding(*problem, view.describe(request)) for problem in problems(claims, request, sizes, outcome)]
            self.findings += found
            if found:
                break

    def _gives_too_much(self, view: View, claims: Claims, request: Request, sizes: Sizes) -> bool:
        """Whether an output would be too large. Where fed numbers decide that, they are analysed as constants."""
        outputs = claims.contract.outputs.values()
        has_large_number = any(
            type(element) is int and abs(element) > _LARGE_NUMBER
            for array in request.values()
            for element in array.elements
        )
        if has_large_number and not all(isinstance(substitute(each.shape.size, sizes), int) for each in outputs):
            case = view.as_case(request)
            case = case._replace(inputs=tuple(map(_written_out, case.inputs)))
            if exact := self._claims(View.of(case, STYLES[0], self._random)):
                outputs = exact.contract.outputs.values()
        return any(_least_extent(output, sizes) > _MAX_OUTPUT_ELEMENTS for output in outputs)


def _written_out(array: Array) -> Array:
    return Array(array.shape, tuple(islice(cycle(array.elements), min(math.prod(array.shape), _LARGE_NUMBER))))


def _least_extent(tensor: TensorType, sizes: Sizes) -> int:
    """The product of the known sizes but 0, since a kernel may loop over an axis of an empty tensor."""
    dims = [substitute(dim, sizes) for dim in tensor.shape] if tensor.shape.rank else []
    return math.prod(dim for dim in dims if isinstance(dim, int) and dim > 0)
