"""Proof functions: for each op that a contract can vouch for, what its kernel checks beyond its shape function.

An op that has none is unproved wherever it runs.
"""

from shapelint.ops.proofs import containers, images, kernels, on_data, options, sparse, tables, updates

__all__ = ["containers", "images", "kernels", "on_data", "options", "sparse", "tables", "updates"]
