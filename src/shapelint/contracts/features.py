"""The features that an input of serialized ``tf.Example`` messages is parsed for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from shapelint.contracts.inputs import Feature
from shapelint.contracts.provenance import instances_where
from shapelint.refiner import Frame, GraphValue, Inference, NodeInstance, Port, Reach, Specialization
from shapelint.registry import Role, Trait
from shapelint.rules.matching import behind, capture, match, such_that
from shapelint.types import UNKNOWN, DType, Shape
from shapelint.types.fed import FedSource

_MAX_CALLS = 256


class ParsedInputs:
    def __init__(self, inference: Inference, inputs: Mapping[str, Port], among: Iterable[NodeInstance] = ()) -> None:
        """``among`` gives further parsers, which ``inference.instances`` does not list."""
        self.features: dict[str, dict[str, Feature]] = {}
        """By input, and then by key."""
        self.covered: set[int] = set()
        """The ids of the parsers' instances that succeed on every request which has those features."""
        self._main = inference.main
        self._labels = {port: label for label, port in inputs.items()}
        self._callers: defaultdict[Specialization, list[NodeInstance]] = defaultdict(list)
        running = [instance for instance in inference.instances if instance.reach is not Reach.NEVER]
        sound = (each for each in (*running, *among) if not each.result.diagnostics)
        parsers = [each for each in sound if Trait.EXAMPLE_PARSER in each.node.traits]
        for instance in running if parsers else ():
            for call in instance.result.calls:
                self._callers[call.callee].append(instance)
        for parser in parsers:
            if self._add(parser):
                self.covered.add(id(parser))

    def _add(self, parser: NodeInstance) -> bool:
        frames = list(islice(self._frames(parser.specialization, 0), _MAX_CALLS))
        labels = [self._input_behind(frame.value(parser.node.sources[0])) for frame in frames]
        features = _features_of(parser)
        if features is None:
            return False
        fits = [self._merge(label, key, feature) for label in labels if label for key, feature in features]
        return None not in labels and 0 < len(frames) < _MAX_CALLS and all(fits)

    def _frames(self, body: Specialization, depth: int) -> Iterator[Frame]:
        """A frame for each chain of calls to ``body``. Calls of the same types share a body, but not their inputs."""
        if body is self._main:
            yield Frame(body)
        for caller in self._callers[body] if depth < _MAX_CALLS else ():
            yield from (frame.enter(caller.node, body) for frame in self._frames(caller.specialization, depth + 1))

    def _input_behind(self, records: GraphValue) -> str | None:
        found = match(records, behind([Trait.RESHAPE, Role.ENTER], capture("input", such_that(self._is_input))))
        return self._labels[found["input"].port] if found else None

    def _is_input(self, value: GraphValue) -> bool:
        return value.frame.specialization is self._main and value.port in self._labels

    def _merge(self, label: str, key: str, feature: Feature) -> bool:
        """Record a feature. Returns False if another node parses it with a different dtype or shape."""
        known = self.features.setdefault(label, {}).setdefault(key, feature)
        if (known.dtype, known.shape) != (feature.dtype, feature.shape):
            return False
        self.features[label][key] = Feature(known.dtype, known.shape, known.required or feature.required)
        return True


def feature_dtypes(inference: Inference, inputs: Mapping[str, Port]) -> dict[FedSource, DType]:
    """The dtype of each feature that any node may parse from the inputs, found from the general walk."""
    parsers = instances_where(inference, lambda traits: Trait.EXAMPLE_PARSER in traits)
    parsed = ParsedInputs(inference, inputs, parsers).features
    return {FedSource(label, key): each.dtype for label in parsed for key, each in parsed[label].items()}


def _features_of(parser: NodeInstance) -> list[tuple[str, Feature]] | None:
    """The features that a parser reads, with their keys; ``None`` if a key is not known."""
    op, inputs = parser.node.op, parser.result.inputs
    assert op.inputs is not None
    spans, attrs = op.inputs.spans, op.attrs

    def keys(name: str, count: int) -> list[object]:
        if name not in spans:
            return list(attrs.get(name, ()))
        known = [key for tensor in inputs[slice(*spans[name])] for key in tensor.value or ()]
        return known if len(known) == count else [UNKNOWN]

    defaults = inputs[slice(*spans["dense_defaults"])]
    dense = [
        Feature(dtype, shape, required=shape.static is not None and default.shape.size in (0, UNKNOWN))
        for dtype, shape, default in zip(attrs["Tdense"], attrs["dense_shapes"], defaults)
    ]
    sparse, ragged = (
        [Feature(dtype, Shape(UNKNOWN), required=False) for dtype in attrs.get(name, ())]
        for name in ("sparse_types", "ragged_value_types")
    )
    names = [*keys("dense_keys", len(dense)), *keys("sparse_keys", len(sparse)), *keys("ragged_keys", len(ragged))]
    if UNKNOWN in names:
        return None
    texts = [name.decode(errors="replace") if isinstance(name, bytes) else str(name) for name in names]
    return list(zip(texts, [*dense, *sparse, *ragged]))
