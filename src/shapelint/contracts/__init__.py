"""Contracts: what a client may send to a model, what it gets back, and what is left unproved."""

from shapelint.contracts.contract import Contract, ContractInput, Feature, Unproved
from shapelint.contracts.entry_points import GRAPH, EntryPoint, entry_points
from shapelint.contracts.errors import Errors
from shapelint.contracts.proof import Proof, prove

__all__ = [
    "GRAPH",
    "Contract",
    "ContractInput",
    "EntryPoint",
    "Errors",
    "Feature",
    "Proof",
    "Unproved",
    "entry_points",
    "prove",
]
