"""Contracts: what a client may send to a model, what it gets back, and what is left unproved."""

from shapelint.contracts.contract import Contract, Unproved
from shapelint.contracts.entry_points import GRAPH, EntryPoint, entry_points
from shapelint.contracts.groundwork import Groundwork
from shapelint.contracts.inputs import ContractInput, Feature
from shapelint.contracts.proof import Derivation, prove
from shapelint.contracts.violations import Violation

__all__ = [
    "GRAPH",
    "Contract",
    "ContractInput",
    "Derivation",
    "EntryPoint",
    "Feature",
    "Groundwork",
    "Unproved",
    "Violation",
    "entry_points",
    "prove",
]
