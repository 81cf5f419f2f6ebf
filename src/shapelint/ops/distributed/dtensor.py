"""DTensor: tensors that are laid out over a mesh of devices."""

import re

from shapelint.ops.common.patterns import patterned
from shapelint.ops.common.sizes import equal_part
from shapelint.registry import (
    Unprovable,
    defines,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape

_NEEDS_THE_MESH = Unprovable("it needs a mesh of devices, which is not in the graph")

patterned({
    "CopyToMesh CopyToMeshGrad Relayout RelayoutLike": "-> input",
    "DTensorSetGlobalTPUArray": "topology[]",
}, proof=_NEEDS_THE_MESH)  # fmt: skip


def _shards(layout: str) -> list[int] | None:
    """Into how many parts each axis is cut by a layout such as ``sharding_specs:x,unsharded, mesh:|x=2,y=4|...``."""
    match = re.match(r"\w+:(\S*) mesh:[^|]*\|([^|]*)", layout)
    if not match:
        return None
    mesh = {"unsharded": "1", **dict(re.findall(r"([^,=]+)=([1-9]\d{0,9})", match[2]))}
    specs = [spec for spec in match[1].split(",") if spec]
    return [int(mesh[spec]) for spec in specs] if mesh.keys() >= set(specs) else None


@defines("DTensorAllGather DTensorAllScatter DTensorAllToAll", proof=_NEEDS_THE_MESH)
def change_layout(c: InferenceContext, part: Input, /, input_layout: str, output_layout: str) -> Shape:
    """From one device's part of a tensor under one layout, to its part under another."""
    before, after = _shards(input_layout), _shards(output_layout)
    if before is None or after is None or len(before) != len(after):
        return Shape.unknown(part.shape.rank)
    shape = Shape.of([dim * parts for dim, parts in zip(part.ranked(len(before)), before)])
    for axis, parts in enumerate(after):
        shape = equal_part(c, shape, axis, parts)
    return shape
