"""Making up requests for a program: some that fit its contract, and some that need not."""

from random import Random

from shapelint import Contract
from shapelint.types import UNKNOWN, substitute
from tools.differential.claims import Actual, Request, fits
from tools.differential.programs.running import Program

_SIZES = [1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 10, 12, 15, 16, 21, 30]
_FITTING, _FREE, _TRIALS = 14, 6, 300
_OPEN_SPAN = 12
"""How far an open end of a range is taken to lie. An integer may be a size, so it stays small."""


def draw_requests(program: Program, contract: Contract, random: Random) -> list[Request]:
    trials = (_draw(program, contract, random) for _ in range(_TRIALS))
    fitting = (request for request in trials if fits(contract, request) is not None)
    requests = [request for request, _ in zip(fitting, range(_FITTING))]
    return requests + [_draw(program, None, random) for _ in range(_FREE)]


def _draw(program: Program, contract: Contract | None, random: Random) -> Request:
    sizes: dict[str, int] = {}
    shapes = {}
    for name, (_, declared) in program.inputs.items():
        dims = program.names.get(name, declared)
        if contract and name in contract.inputs:
            dims = contract.to_dict()["inputs"][name]["shape"]
        shapes[name] = tuple(_size(dim, sizes, random) for dim in dims)
    request = {}
    for name, shape in shapes.items():
        limits = contract.inputs[name].range if contract and name in contract.inputs else None
        request[name] = Actual(shape)
        if program.inputs[name][0].startswith("int"):
            low, high = (substitute(end, sizes) for end in limits or (UNKNOWN, UNKNOWN))
            request[name] = Actual(shape, _ends(low, high, set(shape) <= {1}, random))
    return request


def _size(dim: int | str | None, sizes: dict[str, int], random: Random) -> int:
    if isinstance(dim, int):
        return dim
    return random.choice(_SIZES) if dim is None else sizes.setdefault(dim, random.choice(_SIZES))


def _ends(low, high, is_single: bool, random: Random) -> tuple[int, int]:
    if not isinstance(low, int):
        low = min(high if isinstance(high, int) else 0, 0) - random.choice([0, 0, 1, _OPEN_SPAN])
    if not isinstance(high, int):
        high = max(low, 0) + random.choice([1, 3, _OPEN_SPAN])
    high = max(low, high)
    if is_single:
        return (random.choice([low, high, random.randint(low, high)]),) * 2
    return low, high
