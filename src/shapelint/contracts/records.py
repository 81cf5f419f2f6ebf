"""Serialized ``tf.Example`` messages: whether one has the features that a model parses, and making one that has."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from google.protobuf.message import DecodeError

from shapelint.contracts.elements import Sizes, fitting_elements, misfits
from shapelint.contracts.given import Given
from shapelint.contracts.inputs import Feature
from shapelint.diagnostics import pluralize
from shapelint.proto import Message, message_class
from shapelint.types import dtypes

_DTYPES = {"bytes_list": dtypes.STRING, "float_list": dtypes.FLOAT32, "int64_list": dtypes.INT64}
_FIELDS = {dtype: name for name, dtype in _DTYPES.items()}


def record_misfits(features: Mapping[str, Feature], records: Given, sizes: Sizes) -> Iterator[str]:
    """The violations of the first faulty record, each as the rest of a sentence that starts with the input."""
    for index, record in enumerate(records.elements):
        if found := list(_misfits_of_record(features, record, sizes)):
            yield from (f"has a record, at position {index}, {each}" for each in found)
            return


def _misfits_of_record(features: Mapping[str, Feature], record: bytes | str, sizes: Sizes) -> Iterator[str]:
    if (example := _parsed(record.encode() if isinstance(record, str) else record)) is None:
        yield "that is no serialized tf.Example"
        return
    for key, feature in features.items():
        held = example.features.feature.get(key)
        if held is not None and (kind := held.WhichOneof("kind")):
            elements = list(getattr(held, kind).value)
            given = Given(_DTYPES[kind], (len(elements),), elements)
            yield from (f"whose feature '{key}' {each}" for each in _misfits_of_feature(feature, given, sizes))
        elif feature.required:
            yield f"that lacks the feature '{key}'"


def _parsed(record: bytes) -> Message | None:
    """The parsed record, or ``None``. An unknown field makes it invalid, since TensorFlow's parser refuses most."""
    try:
        example = message_class("Example").FromString(record)
    except DecodeError:
        return None
    size = example.ByteSize()
    example.DiscardUnknownFields()
    return example if example.ByteSize() == size else None


def _misfits_of_feature(feature: Feature, given: Given, sizes: Sizes) -> Iterator[str]:
    count, unit = len(given.elements), _unit(feature)
    if given.dtype is not feature.dtype:
        yield f"is {given.dtype}, and must be {feature.dtype}"
    elif feature.shape.static is not None and count != unit:
        yield f"has {pluralize(count, 'value')}, and must have {unit}"
    elif count and (not unit or count % unit):
        yield f"has {pluralize(count, 'value')}, and must have a multiple of {unit}"
    else:
        yield from misfits(feature, given, sizes)


def _unit(feature: Feature) -> int:
    """A feature's number of values. For a variable length, the number that the length must be a multiple of."""
    return math.prod(dim for dim in (feature.shape if feature.shape.rank else ()) if isinstance(dim, int))


def fitting_record(features: Mapping[str, Feature], sizes: Sizes) -> bytes:
    """A valid serialized record. It has the optional features too, since their defaults may not suit the model."""
    example = message_class("Example")()
    for key, feature in features.items():
        elements = fitting_elements(feature, feature.dtype, _unit(feature), sizes)
        held = getattr(example.features.feature[key], _FIELDS[feature.dtype])
        held.value.extend(each.encode() if isinstance(each, str) else each for each in elements)
    serialized: bytes = example.SerializeToString(deterministic=True)
    return serialized
