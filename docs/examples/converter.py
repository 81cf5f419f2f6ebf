"""What a converter does: pin an input, rewrite some nodes into an op of its own, and read the types that result."""

from pathlib import Path

import shapelint

# The target's fused op, with its shape function.
registry = shapelint.Registry()
registry.op("ConvRelu").input("image: T").input("filter: T").output("y: T").attr("T: {half, float}").attr(
    "stride: int >= 1"
)


@registry.shape_fn("ConvRelu")
def conv_relu(c: shapelint.InferenceContext) -> shapelint.Shape:
    batch, height, width, channels = c.input("image", rank=4)
    _, _, filter_channels, features = c.input("filter", rank=4)
    c.same(channels, filter_channels, "the channels of the image and of the filter")
    stride = c.attr("stride")
    return shapelint.Shape(batch, shapelint.ceil_div(height, stride), shapelint.ceil_div(width, stride), features)


# Load the graph, and pin its input: any batch, any square.
model = Path(__file__).with_name("classifier.pbtxt")
refiner = shapelint.ShapeRefiner(model, inputs={"image": ["batch", "side", "side", 1]}, registry=registry)

# Fuse the convolution with its activation.
fused = refiner.node("conv")  # a NodeDef message, which is ours to change
stride = fused.attr["strides"].list.i[1]
fused.name, fused.op = "conv_relu", "ConvRelu"
del fused.attr["strides"], fused.attr["padding"]
fused.attr["stride"].i = stride
refiner.add_node(fused)

for edge in refiner.edges("relu"):
    if edge.src == "relu":
        consumer = refiner.node(edge.dst)
        consumer.input[edge.dst_input] = "conv_relu"
        refiner.replace_node(consumer)
refiner.remove_node("relu")
refiner.remove_node("conv")
print("changed:", refiner.propagate())  # the fused op gives the same type, so nothing further down is inferred again

# Symbolic shapes, at top level and inside functions; the values of small tensors; what handles hold.
report = refiner.report()
print("ok:", report.ok)
print("features:", refiner["conv_relu"])
print("reshaped to:", report.functions["flatten"]["target:0"].value)
if variable := report.functions["dense"]["weights"].handle:
    print("weights:", variable.parts[0])
print("requires:", [requirement.condition for requirement in report.requirements])

# The same for concrete sizes, as when planning buffers.
print("buffer:", refiner["flat"].shape.substitute({"batch": 4, "side": 28}))
