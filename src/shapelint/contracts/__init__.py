"""Contracts: what a client may send to a model, what it gets back, and what is left unproved."""

from shapelint.contracts.contract import Contract, ContractInput, Feature, Unproved
from shapelint.contracts.entry_points import GRAPH, EntryPoint, entry_points
from shapelint.contracts.errors import Errors
from shapelint.contracts.proof import Derivation, prove

__all__ = [
    "GRAPH",
    "Contract",
    "ContractInput",
    "Derivation",
    "EntryPoint",
    "Errors",
    "Feature",
    "Unproved",
    "entry_points",
    "prove",
]
