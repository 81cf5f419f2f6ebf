"""Forward analyses whose facts are the intervals that elements lie in."""

from typing import TypeVar

from shapelint.passes.forward import ForwardAnalysis
from shapelint.types.ranges import Interval

_Interval = TypeVar("_Interval", bound=Interval)


class IntervalAnalysis(ForwardAnalysis[_Interval]):
    """The lattice is the intervals' own."""

    def join(self, a: _Interval, b: _Interval) -> _Interval:
        return a.either(b)

    def widen(self, before: _Interval, after: _Interval) -> _Interval:
        return before.widened(after)
