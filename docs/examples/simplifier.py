"""A graph simplifier for inference, on shapelint's public interface alone.

    python simplifier.py MODEL OUTPUT [NODE_TO_KEEP...]

It folds shape arithmetic, removes the reshapes and broadcasts that provably do nothing, and fuses Conv2D, BiasAdd and
Relu: at top level, and in every function, branch and loop. A run that succeeded before gives the same results after.
"""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial

from shapelint import Body, DType, ShapeRefiner, TensorType, eq

Rewrite = tuple[str, Callable[[], None]]
"""What kind of rewrite it is, and how to make it."""

VALUE_FIELDS = {DType.named("int32"): "int_val", DType.named("int64"): "int64_val"}
DATAFLOW = {"Switch", "RefSwitch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration"}


def simplify(refiner: ShapeRefiner, keep: Collection[str] = ()) -> Counter[str]:
    """Rewrite a model, and count the rewrites. ``keep`` names the inner top-level nodes that clients fetch."""
    bodies = [refiner, *map(refiner.function, refiner.functions)]
    # Decide everything before changing anything, so that the model is inferred once.
    plans = []
    for body in bodies:
        kept = {*body.roots, *keep, *(name for name in body if not body.consumers(name))}
        plans.append((body, kept, list(rewrites(body, kept)), body.topological_order()))
    counts: Counter[str] = Counter()
    for body, kept, plan, order in plans:
        for kind, rewrite in plan:
            rewrite()
            counts[kind] += 1
        for name in reversed(order):
            if name in body and name not in kept and not body.consumers(name) and is_pure(body, name):
                body.remove_node(name)
    refiner.propagate()
    return counts


def rewrites(body: Body, kept: set[str]) -> Iterator[Rewrite]:
    calls = body.specializations()  # a rewrite must be right for every way in which the function is called
    has_frames = any(body.op(name) in DATAFLOW for name in body)
    for name in body.topological_order():
        if not calls or not is_pure(body, name) or body.diagnostics(name):
            continue
        if is_foldable(body, name):
            yield "folded", partial(fold, body, name, body[name], has_frames)
        elif body.op(name) in ("Reshape", "BroadcastTo", "Tile") and all(keeps_shape(call, name) for call in calls):
            yield "removed", partial(bypass, body, name, kept)
        elif chain := conv_bias_relu(body, name, kept):
            yield "fused", partial(fuse, body, *chain)


def is_pure(body: Body, name: str) -> bool:
    signature = body.signature(name)
    if signature is None or signature.is_stateful or any(each.is_ref for each in signature.inputs):
        return False
    return signature.name not in DATAFLOW and not signature.name.startswith("Placeholder")


def producers(body: Body, name: str) -> list[str]:
    """The nodes, or the function's arguments, that a node reads."""
    return [edge.src for edge in body.edges(name) if edge.dst == name and edge.dst_input >= 0]


# Shape arithmetic


def is_foldable(body: Body, name: str) -> bool:
    # A control edge cannot tell one side of a Switch from the other.
    if body.op(name) == "Const" or any("Switch" in body.op(each) for each in producers(body, name) if each in body):
        return False
    match list(body.outputs(name).values()):
        case [tensor] if tensor.dtype in VALUE_FIELDS and tensor.value is not None:
            return all(isinstance(element, int) for element in tensor.value)
    return False


def fold(body: Body, name: str, tensor: TensorType, has_frames: bool) -> None:
    """In v1 control flow the constant waits for the old inputs, which keeps it in its branch or loop."""
    assert tensor.dtype is not None
    node = body.node(name)
    node.op = "Const"
    node.input[:] = [f"^{each}" for each in dict.fromkeys(producers(body, name)) if has_frames]
    node.ClearField("attr")
    constant = node.attr["value"].tensor
    node.attr["dtype"].type = constant.dtype = tensor.dtype.number
    for size in tensor.shape:
        constant.tensor_shape.dim.add(size=size)
    getattr(constant, VALUE_FIELDS[tensor.dtype]).extend(tensor.value)
    body.fuse([name], node)


# Reshapes and broadcasts that do nothing


def keeps_shape(call: Body, name: str) -> bool:
    operand, result = call[call.inputs(name)[0]], call[name]
    if operand.dtype is not result.dtype or result.shape.rank is None or operand.shape.rank != result.shape.rank:
        return False
    return all(call.proves(eq(before, after), at=name) for before, after in zip(operand.shape, result.shape))


def bypass(body: Body, name: str, kept: set[str]) -> None:
    """An Identity stays in the node's place for whatever names it or waits for it."""
    node, operand = body.node(name), body.inputs(name)[0]
    dtype = body.attrs(name)["T"]
    has_controls = node.input[-1].startswith("^")
    node.op, node.input[:] = "Identity", [operand]
    node.ClearField("attr")
    node.attr["T"].type = dtype.number
    body.fuse([name], node)
    if name not in kept and not has_controls:
        body.redirect(name, operand)


# Conv2D, BiasAdd and Relu


def conv_bias_relu(body: Body, relu: str, kept: set[str]) -> list[str] | None:
    chain = [relu]
    for op, producer_op in (("Relu", "BiasAdd"), ("BiasAdd", "Conv2D")):
        if body.op(chain[0]) != op:
            return None
        producer = producers(body, chain[0])[0]
        if producer not in body or producer in kept or body.op(producer) != producer_op:
            return None
        if len(body.consumers(producer)) > 1 or body.attrs(producer)["data_format"] != "NHWC":
            return None
        chain.insert(0, producer)
    # TensorFlow's fused kernel is for floats, and has no groups.
    image, kernel = (body[tensor] for tensor in body.inputs(chain[0]))
    is_plain = body.proves(eq(image.shape[3], kernel.shape[2]), at=chain[0])
    return chain if is_plain and image.dtype is DType.named("float32") else None


def fuse(body: Body, conv: str, bias_add: str, relu: str) -> None:
    node = body.node(conv)
    node.name, node.op = relu, "_FusedConv2D"
    node.input[:] = [*body.inputs(conv), body.inputs(bias_add)[1]]
    node.attr["num_args"].i = 1
    node.attr["TArgs"].list.type.append(node.attr["T"].type)
    node.attr["fused_ops"].list.s.extend([b"BiasAdd", b"Relu"])
    body.fuse([conv, bias_add, relu], node)


if __name__ == "__main__":
    model = ShapeRefiner(sys.argv[1])
    print(dict(simplify(model, keep=sys.argv[3:])))
    model.save(sys.argv[2])
