"""The driver of the passes that go over a finished walk.

An `Execution` says which nodes and bodies run, and in which order. Over it, a `ForwardAnalysis` takes a fact about each
tensor along the edges, and a `SummaryAnalysis` adds up each body from its nodes and its callees.
"""

from shapelint.passes.execution import Activation, Execution
from shapelint.passes.forward import ForwardAnalysis, Solution, Step
from shapelint.passes.summaries import SummaryAnalysis

__all__ = ["Activation", "Execution", "ForwardAnalysis", "Solution", "Step", "SummaryAnalysis"]
