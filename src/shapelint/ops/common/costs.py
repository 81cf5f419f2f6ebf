"""Cost rules that several families share."""

from shapelint.errors import Undetermined
from shapelint.registry import Results
from shapelint.rules import InferenceContext
from shapelint.types import Shape


def unseen_code(c: InferenceContext, results: Results) -> Shape:
    raise Undetermined(f"what {c.op.name} runs is not in the graph")
