"""The walk that gives every tensor a type.

Other packages use only the names below: a `Program` and its `Settings` go into `infer`, and an `Inference` comes out.
"""

from shapelint.refiner.feeds import Feed, Pin
from shapelint.refiner.guards import guarded_nodes
from shapelint.refiner.importer import ImporterView, is_misjudged
from shapelint.refiner.inference import Inference, Settings, infer, infer_lone_node
from shapelint.refiner.instances import NodeInstance
from shapelint.refiner.program import Program
from shapelint.refiner.resolved import ARGUMENTS, NOWHERE, Port, ResolvedGraph, ResolvedNode
from shapelint.refiner.results import Call, NodeResult, Specialization
from shapelint.refiner.symbols import Extent, is_valid_name
from shapelint.rules import Reach

__all__ = [
    "ARGUMENTS", "NOWHERE", "Call", "Extent",
    "Feed", "ImporterView", "Inference", "NodeInstance", "NodeResult", "Pin", "Port",
    "Program", "Reach", "ResolvedGraph", "ResolvedNode", "Settings", "Specialization", "guarded_nodes", "infer",
    "infer_lone_node", "is_misjudged", "is_valid_name",
]  # fmt: skip
