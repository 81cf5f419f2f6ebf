"""TensorFlow's result for a node. This runs in the oracle's process."""

import inspect
from functools import cache
from typing import Any

import numpy as np

_PYTHON_NAMES = {"squeeze_dims": "axis"}
_UNFUSED = {
    "_FusedConv2D": ("Conv2D", "strides padding explicit_paddings data_format dilations"),
    "FusedDepthwiseConv2dNative": ("DepthwiseConv2dNative", "strides padding explicit_paddings data_format dilations"),
    "_FusedMatMul": ("MatMul", "transpose_a transpose_b"),
}


def run(tf, op: str, attrs: dict[str, Any], inputs: dict[str, Any]) -> list[tuple[str, np.ndarray]] | None:
    """Each output's dtype and elements. An input is a dtype's name with an array, or a list of such."""
    from tensorflow.python.eager.context import eager_mode

    def tensor(given):
        if isinstance(given, list):
            return [tensor(each) for each in given]
        dtype, array = given
        return tf.constant(array.astype(tf.as_dtype(dtype).as_numpy_dtype), dtype)

    with eager_mode():
        try:
            results = _compute(tf, op, attrs, {name: tensor(given) for name, given in inputs.items()})
        except (IndexError, KeyError, OverflowError):
            return None
        return [(result.dtype.name, _widened(result)) for result in tf.nest.flatten(results)]


def _widened(result) -> np.ndarray:
    array = np.asarray(result.numpy(), object if result.dtype.name == "string" else None)
    return array.astype(np.float64) if result.dtype.is_floating else array


def _compute(tf, op: str, attrs: dict[str, Any], inputs: dict[str, Any]):
    if op == "Prelu":
        return _prelu(tf, inputs["x"], inputs["alpha"])
    if op in _UNFUSED:
        return _unfused(tf, op, attrs, inputs)
    if "strides" in attrs and attrs.get("data_format") in ("NCHW", "NCDHW"):
        return _with_channels_last(tf, op, attrs, inputs)
    if op != "Conv2D" and "filter" in inputs and max(attrs.get("dilations") or [1]) > 1:
        return _with_a_spread_filter(tf, op, attrs, inputs)
    function = getattr(tf.raw_ops, op)
    names = _parameters(function)
    attrs = {_PYTHON_NAMES.get(name, name): value for name, value in attrs.items()}
    return function(**dict(zip(names, inputs.values())), **{name: attrs[name] for name in names if name in attrs})


@cache
def _parameters(function) -> list[str]:
    """The inputs, under names of their own, and then the attrs that do not follow from them."""
    return list(inspect.signature(function).parameters)


def _with_channels_last(tf, op: str, attrs: dict[str, Any], inputs: dict[str, Any]):
    """A convolution or a pool with channels first, which a CPU's kernels do not take as it is."""
    layout = attrs["data_format"]
    order = [0, *range(2, len(layout)), 1]
    attrs = attrs | {"data_format": f"N{layout[2:]}C"}
    for name in ("strides", "ksize", "dilations", "explicit_paddings"):
        if attrs.get(name):
            attrs[name] = np.reshape(attrs[name], (len(order), -1))[order].ravel().tolist()
    moved = {name: tf.transpose(inputs[name], order) for name in ("input", "value", "out_backprop") if name in inputs}
    if "input_sizes" in inputs:
        moved["input_sizes"] = tf.gather(inputs["input_sizes"], order)
    return tf.transpose(_compute(tf, op, attrs, inputs | moved), np.argsort(order))


def _with_a_spread_filter(tf, op: str, attrs: dict[str, Any], inputs: dict[str, Any]):
    """A dilated convolution, which a CPU's kernels refuse, or compute as if it had no dilation."""
    batch, *rates, channels = attrs["dilations"]
    if batch != 1 or channels != 1 or min(rates) < 1:
        raise ValueError("only the spatial axes can be dilated")
    weights = inputs["filter"].numpy()
    sizes = [(size - 1) * rate + 1 for size, rate in zip(weights.shape[:-2], rates, strict=True)]
    spread = np.zeros((*sizes, *weights.shape[-2:]), weights.dtype)
    spread[tuple(slice(None, None, rate) for rate in rates)] = weights
    undilated = attrs | {"dilations": [1] * len(attrs["dilations"])}
    return _compute(tf, op, undilated, inputs | {"filter": tf.constant(spread)})


def _prelu(tf, x, alpha):
    return tf.nn.relu(x) - alpha * tf.nn.relu(-x)


def _unfused(tf, op: str, attrs: dict[str, Any], inputs: dict[str, Any]):
    """The nodes that the converter made a fused one from."""
    plain, names = _UNFUSED[op]
    operands = {name: value for name, value in inputs.items() if not isinstance(value, list)}
    result = _compute(tf, plain, {name: attrs[name] for name in names.split()}, operands)
    shape, args = result.shape, list(inputs["args"])
    for step in attrs["fused_ops"]:
        match step:
            case "BiasAdd" if args[0].shape.rank == 1:
                result = tf.raw_ops.BiasAdd(
                    value=result, bias=args.pop(0), data_format=attrs.get("data_format", "NHWC")
                )
            case "BiasAdd":
                result += args.pop(0)
            case "Prelu":
                result = _prelu(tf, result, args.pop(0))
            case "LeakyRelu":
                result = tf.nn.leaky_relu(result, attrs["leakyrelu_alpha"])
            case "Relu" | "Relu6" | "Elu" | "Sigmoid" | "Tanh":
                result = getattr(tf.nn, step.lower())(result)
            case _ if step != "NoOp":
                raise ValueError(step)
    if args or result.shape != shape:
        raise ValueError("the operands do not suit the fused ops")
    return result
