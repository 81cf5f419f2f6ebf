"""The walk that gives every tensor a type.

Other packages use only the names below: a `Program` and its `Settings` go into `infer`, and an `Inference` comes out.
"""

from shapelint.refiner.demands import Demands, Met, conditions_in, tensors_before
from shapelint.refiner.feeds import Feed
from shapelint.refiner.frames import Frame, GraphValue
from shapelint.refiner.guards import branches_of, guarded_nodes
from shapelint.refiner.inference import Goal, Inference, Settings, infer, infer_lone_node
from shapelint.refiner.instances import NodeInstance, frame_of, used_outputs
from shapelint.refiner.node_sets import NodeIndex, NodeSet, first_met
from shapelint.refiner.pins import Pin, describe
from shapelint.refiner.program import Program
from shapelint.refiner.pruning import is_inlined, live_part
from shapelint.refiner.resolved import ARGUMENTS, NOWHERE, DataflowLoop, Port, ResolvedGraph, ResolvedNode, Schedule
from shapelint.refiner.results import Call, NodeResult, Specialization
from shapelint.refiner.runs import covering, runs_by_function
from shapelint.refiner.store import Store
from shapelint.refiner.symbols import Extent, SymbolTable, extent_facts, is_valid_name
from shapelint.rules import Reach

__all__ = [
    "ARGUMENTS",
    "NOWHERE",
    "Call",
    "DataflowLoop",
    "Demands",
    "Extent",
    "Feed",
    "Frame",
    "Goal",
    "GraphValue",
    "Inference",
    "Met",
    "NodeIndex",
    "NodeInstance",
    "NodeResult",
    "NodeSet",
    "Pin",
    "Port",
    "Program",
    "Reach",
    "ResolvedGraph",
    "ResolvedNode",
    "Schedule",
    "Settings",
    "Specialization",
    "Store",
    "SymbolTable",
    "branches_of",
    "conditions_in",
    "covering",
    "describe",
    "extent_facts",
    "first_met",
    "frame_of",
    "guarded_nodes",
    "infer",
    "infer_lone_node",
    "is_inlined",
    "is_valid_name",
    "live_part",
    "runs_by_function",
    "tensors_before",
    "used_outputs",
]  # fmt: skip
