"""Iterators. An iterator's parts are what it declares, and the store holds the datasets that it is bound to."""

from attrs import evolve

from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.common.resources import named, resource_in, shared_resource
from shapelint.ops.datasets.calls import scalar_result
from shapelint.ops.datasets.elements import KIND, Components, conforming, declared, element, source
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, Handle, Shape, dtypes

_ITERATOR = "iterator"
_ANONYMOUS = "anonymous "
"""Begins the identity of an iterator that lasts for one run. No node's name has a space."""


@shape_fn("Iterator", "IteratorV2", "MultiDeviceIterator")
def iterator(c: InferenceContext) -> Handle:
    return Handle(_ITERATOR, declared(c), resources=shared_resource(c))


@shape_fn(
    "AnonymousIterator", "AnonymousIteratorV2", "AnonymousIteratorV3", "AnonymousMultiDeviceIterator",
    "AnonymousMultiDeviceIteratorV3",
)  # fmt: skip
def anonymous_iterator(c: InferenceContext) -> Outputs:
    resources = frozenset(_ANONYMOUS + name for name in c.effects.resource())
    return (Handle(_ITERATOR, declared(c), resources=resources), SCALAR)[: c.output_count]


def _bind(c: InferenceContext, target: Handle, data: Handle) -> None:
    if target.parts and data.length != 0:
        conforming(c, data.parts, target.parts, "the dataset")
    is_anonymous = bool(target.resources) and all(name.startswith(_ANONYMOUS) for name in target.resources)
    content = evolve(data, kind=_ITERATOR, length=UNKNOWN, empty=data.length == 0)
    c.effects.write(target, content, outlives_run=not is_anonymous)


@shape_fn("OneShotIterator")
def one_shot_iterator(c: InferenceContext) -> Handle:
    made = scalar_result(c, c.effects.call(c.attr("dataset_factory"), ()), dtypes.VARIANT, "dataset_factory")
    handle = iterator(c)
    _bind(c, handle, made.handle or Handle(KIND))
    return handle


@shape_fn("MakeIterator", "MultiDeviceIteratorInit")
def make_iterator(c: InferenceContext) -> Shape:
    _bind(c, resource_in(c, 1, _ITERATOR), source(c))
    return SCALAR


@shape_fn("DeserializeIterator")
def deserialize(c: InferenceContext) -> None:
    """The state may hold buffered elements of any dataset."""
    _bind(c, resource_in(c, 0, _ITERATOR), Handle(KIND))


def _next(c: InferenceContext) -> Components:
    handle, declaration = resource_in(c, 0, _ITERATOR), declared(c)
    bound = c.effects.read(handle)
    components = element(c, bound) if bound and not bound.empty else ()
    check_dtypes(c, handle.parts, [part.dtype for part in declaration], "the iterator")
    components = conforming(c, components, declaration, "the iterator's dataset", carry_on=True)
    return tuple(named(c, component) for component in components)


@shape_fn("IteratorGetNext", "IteratorGetNextSync")
def get_next(c: InferenceContext) -> Outputs:
    c.scalars("iterator")
    return _next(c)


@shape_fn("MultiDeviceIteratorGetNextFromShard")
def get_next_from_shard(c: InferenceContext) -> Outputs:
    c.scalars("shard_num", "incarnation_id")
    return _next(c)


@shape_fn("IteratorGetNextAsOptional")
def get_next_as_optional(c: InferenceContext) -> Handle:
    return Handle("optional", _next(c))


@shape_fn("IteratorToStringHandle", "MultiDeviceIteratorToStringHandle")
def to_string_handle(c: InferenceContext) -> Handle:
    c.scalars(0)
    return resource_in(c, 0, _ITERATOR)


@shape_fn("IteratorFromStringHandle", "IteratorFromStringHandleV2", "MultiDeviceIteratorFromStringHandle")
def from_string_handle(c: InferenceContext) -> Handle:
    """Either attr may be left empty, and then declares nothing."""
    c.scalars("string_handle")
    handle = resource_in(c, 0, _ITERATOR)
    if not (c.attr("output_types") and c.attr("output_shapes")):
        return handle
    return evolve(handle, parts=conforming(c, handle.parts, declared(c), "the iterator"))


@shape_fn(
    "DeleteIterator", "DeleteMultiDeviceIterator", "IteratorGetDevice", "ExperimentalIteratorGetDevice",
    "IteratorGetModelProto",
)  # fmt: skip
def manage(c: InferenceContext) -> Shape:
    resource_in(c, 0, _ITERATOR)
    return SCALAR


@shape_fn("SerializeIterator")
def serialize(c: InferenceContext) -> Shape:
    c.scalars("resource_handle")
    resource_in(c, 0, _ITERATOR)
    return Shape(c.fresh())
