"""What one run of a signature costs."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from shapelint.checks.options import bytes_named
from shapelint.cost.arithmetic import Tally, count_multiply_adds
from shapelint.cost.formula import ZERO, Formula, Sizes
from shapelint.cost.memory import Usage, measure_tensors
from shapelint.cost.scopes import group_by_scope
from shapelint.cost.weights import Weights, weigh
from shapelint.cost.workload import NodeKey, Workload
from shapelint.diagnostics.plain import SCHEMA
from shapelint.types import MAX_INT
from shapelint.types.region import FittingSizes, Point

_EXAMPLE_SIZE = 128
_HEAVIEST = 10


class Cost:
    """Parameters, multiply-adds and memory, as formulas in the contract's names. Each is worked out when first read."""

    def __init__(
        self, signature: str, run: Workload, region: FittingSizes, batch: str | None, max_memory: int | None
    ) -> None:
        self.signature = signature
        self._run = run
        self._region = region
        self._batch = batch
        self._max_memory = max_memory

    @property
    def parameters(self) -> int | None:
        """The elements of the variables and the constant arrays that hold floats or quantized numbers."""
        return None if self._weights.hidden else self._weights.parameters

    @property
    def parameter_bytes(self) -> int | None:
        return None if self._weights.hidden else self._weights.parameter_bytes

    @property
    def multiply_adds(self) -> Formula | None:
        return None if self._tally.hidden else self._tally.total

    @property
    def peak_bytes(self) -> Formula | None:
        """An estimate: the weights, and the most that tensors take at once if nodes run in the order of the file."""
        return None if self._memory_hidden else self._known_peak

    @cached_property
    def example(self) -> Point:
        """The sizes at which formulas are ranked and shown as numbers: a batch of 1, and other sizes near 128."""
        wanted = {name: 1 if name == self._batch else _EXAMPLE_SIZE for name in self._region.names}
        return self._region.point_near(wanted) or wanted

    def peak_at(self, sizes: Sizes) -> tuple[Formula, NodeKey | None]:
        """The known part of the memory in use at the peak for these sizes, and the node that is running then."""
        amount, place = max(self._usage.candidates, key=lambda each: each.amount.at(sizes), default=(ZERO, None))
        return amount + Formula.product(self._weights.bytes), place

    def largest_batch(self, max_memory: int | str) -> int | None:
        """The largest batch that fits in ``max_memory``, with the other sizes as in `example`; 0 if none does.

        ``None`` if no size is a batch, or if no batch is too large.
        """
        limit, batch = bytes_named(max_memory), self._batch
        if batch is None:
            return None

        def peak(rows: int) -> int:
            return self._known_peak.at({**self.example, batch: rows})

        most = bisect_right(range(1, min(limit + 2, MAX_INT)), limit, key=peak)
        if most > limit:  # memory does not grow with the batch
            return None
        return self._region.greatest(batch, most, self.example) or 0

    def exact_amounts(self) -> dict[str, int | str | None]:
        """The parameters and multiply-adds as plain data, without the memory estimate."""
        multiply_adds = None if self.multiply_adds is None else self.multiply_adds.plain()
        return {"parameters": self.parameters, "parameter_bytes": self.parameter_bytes, "multiply_adds": multiply_adds}

    def to_dict(self) -> dict[str, Any]:
        """As plain data, in the form that ``docs/cost.md`` describes."""
        weights, tally = self._weights, self._tally
        peak, place = self.peak_at(self.example)
        known = {
            "parameters": (weights.parameters, weights.hidden),
            "parameter_bytes": (weights.parameter_bytes, weights.hidden),
            "multiply_adds": (tally.total.plain(), tally.hidden),
            "peak_bytes": (self._known_peak.plain(), self._memory_hidden),
        }
        return {
            "schema": SCHEMA,
            "signature": self.signature,
            **{key: None if hidden else amount for key, (amount, hidden) in known.items()},
            "unknown": {
                key: {"known": amount, "nodes": [{**at._asdict(), "reason": why} for at, why in hidden.items()]}
                for key, (amount, hidden) in known.items()
                if hidden
            },
            "example": {
                "sizes": self.example,
                "multiply_adds": tally.total.at(self.example),
                "peak_bytes": peak.at(self.example),
                "peak_at": place and place._asdict(),
                "peak_formula": peak.plain(),
            },
            "heaviest": self._heaviest(),
            "limit": None if self._max_memory is None else self._against(self._max_memory),
        }

    def __str__(self) -> str:
        """As ``cost`` prints it."""
        from shapelint.render import cost

        return str(cost.render(self.to_dict())).rstrip("\n")

    def _repr_html_(self) -> str:
        from shapelint.render import html

        return html.render_cost_fragment(self.to_dict())

    @cached_property
    def least_peak(self) -> tuple[int, NodeKey | None, Point]:
        """The peak at the smallest sizes that the contract allows, its place, and those sizes."""
        sizes = self._region.smallest or dict.fromkeys(self._region.names, 1)
        peak, place = self.peak_at(sizes)
        return peak.at(sizes), place, sizes

    @cached_property
    def _weights(self) -> Weights:
        return weigh(self._run)

    @cached_property
    def _tally(self) -> Tally:
        return count_multiply_adds(self._run, self.example)

    @cached_property
    def _usage(self) -> Usage:
        return measure_tensors(self._run)

    @property
    def _memory_hidden(self) -> dict[NodeKey, str]:
        return self._weights.hidden | self._usage.hidden

    @cached_property
    def _known_peak(self) -> Formula:
        tensors = Formula.maximum(candidate.amount for candidate in self._usage.candidates)
        return tensors + Formula.product(self._weights.bytes)

    def _against(self, limit: int) -> dict[str, Any]:
        return {
            "max_memory": limit,
            "exceeded": self.least_peak[0] > limit,
            "batch": self._batch,
            "largest_batch": self.largest_batch(limit),
        }

    def _heaviest(self) -> dict[str, list[dict[str, Any]]]:
        shares = self._tally.shares
        weights = {place: share.at(self.example) for place, share in shares.items()}
        by_op: defaultdict[str, list[NodeKey]] = defaultdict(list)
        for place in shares:
            by_op[place.op].append(place)

        def ranked(groups: Mapping[Any, list[NodeKey]]) -> list[tuple[Any, dict[str, Any]]]:
            totals = {key: sum(weights[place] for place in places) for key, places in groups.items()}
            keys = sorted(totals, key=lambda key: -totals[key])[:_HEAVIEST]
            formulas = [Formula.sum(shares[place] for place in groups[key]) for key in keys]
            return [(key, {"multiply_adds": each.plain(), "example": totals[key]}) for key, each in zip(keys, formulas)]

        return {
            "ops": [{"op": op, **amounts} for op, amounts in ranked(by_op)],
            "scopes": [{"scope": scope, **amounts} for scope, amounts in ranked(group_by_scope(weights))],
            "nodes": [{**at._asdict(), **amounts} for at, amounts in ranked({place: [place] for place in shares})],
        }
