"""Range functions: what the elements of an op's integer and boolean outputs lie between."""

from shapelint.ops.ranges import arithmetic, logic, moves, reductions, sources, sparse

__all__ = ["arithmetic", "logic", "moves", "reductions", "sources", "sparse"]
