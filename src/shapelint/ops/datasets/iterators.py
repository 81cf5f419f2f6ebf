"""Iterators. An iterator's parts are what it declares, and the store holds the datasets that it is bound to."""

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.graph import FunctionRef
from shapelint.ops.common import resources
from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.common.resources import NAMES, identity, prove_valid_name, resource_in
from shapelint.ops.datasets.calls import scalar_result
from shapelint.ops.datasets.elements import (
    KIND,
    Components,
    Record,
    conforming,
    declaration_of,
    element,
    record_of,
    source,
)
from shapelint.ops.datasets.settings import DECLARED
from shapelint.registry import (
    ALL,
    Access,
    Makes,
    Outputs,
    Proof,
    Trait,
    Unprovable,
    define,
    defines,
    derived,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Handle, Shape, dtypes

_ITERATOR = "iterator"
_ANONYMOUS = "anonymous "
"""Begins the identity of an iterator that lasts for one run. No node's name has a space."""


_MAY_BE_AT_ITS_END = Unprovable("the dataset may be at its end")


def _iterator_in(c: InferenceContext, tensor: Input, /) -> Handle:
    """The iterator in an input, which for a derived parameter is the first."""
    return resource_in(c, tensor, _ITERATOR)


# Making one


def iterator(
    c: InferenceContext, shared: frozenset[str] = derived(identity), declaration: Components = derived(declaration_of)
) -> Handle:
    return Handle(_ITERATOR, declaration, resources=shared)


define(
    "Iterator IteratorV2",
    iterator,
    traits=[Trait.DATA_SOURCE, Makes.ITERATOR],
    proof=Proof(covers={**DECLARED, **NAMES}, check=prove_valid_name),
)
define("MultiDeviceIterator", iterator)


def anonymous_iterator(c: InferenceContext, declaration: Components = derived(declaration_of)) -> Outputs:
    own = frozenset(_ANONYMOUS + name for name in c.effects.resource())
    return (Handle(_ITERATOR, declaration, resources=own), SCALAR)[: c.output_count]


define("AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3", anonymous_iterator, proof=Proof(covers=DECLARED))
define("AnonymousMultiDeviceIterator AnonymousMultiDeviceIteratorV3", anonymous_iterator)


# Binding it to a dataset


def _bind(c: InferenceContext, target: Handle, data: Handle) -> None:
    if data.length == 0:
        hint = "a batch with drop_remainder=True, a take() or a skip() may ask for more elements than there are"
        c.warn("the dataset gives no element at all", code=Code.EMPTY_DATASET, hint=hint)
    if target.parts and data.length != 0:
        conforming(c, data.parts, target.parts, "the dataset")
    is_anonymous = bool(target.resources) and all(name.startswith(_ANONYMOUS) for name in target.resources)
    content = evolve(data, kind=_ITERATOR, length=UNKNOWN, empty=data.length == 0)
    c.effects.write(target, content, outlives_run=not is_anonymous)


@defines(
    "OneShotIterator", traits=[Trait.DATA_SUPPLY], proof=Unprovable("its function may not be able to make the dataset")
)
def one_shot_iterator(c: InferenceContext, dataset_factory: FunctionRef, handle: Handle = derived(iterator)) -> Handle:
    made = scalar_result(c, c.effects.call(dataset_factory, ()), dtypes.VARIANT, "dataset_factory")
    _bind(c, handle, made.handle or Handle(KIND))
    return handle


def make_iterator(c: InferenceContext, tensor: Input, target: Input, /) -> Shape:
    _bind(c, _iterator_in(c, target), source(c, tensor))
    return SCALAR


define("MakeIterator", make_iterator, proof=Proof(data=ALL, any_shape=ALL))
define("MultiDeviceIteratorInit", make_iterator)


@defines("DeserializeIterator", proof=Unprovable("its input may not be the state of such an iterator"))
def deserialize(c: InferenceContext, handle: Handle = derived(_iterator_in)) -> None:
    """The state may hold buffered elements of any dataset."""
    _bind(c, handle, Handle(KIND))


# Taking elements


def _next(
    c: InferenceContext, handle: Handle = derived(_iterator_in), declaration: Components = derived(declaration_of)
) -> Components:
    bound = c.effects.read(handle)
    components = element(c, bound) if bound and not bound.empty else ()
    check_dtypes(c, handle.parts, [part.dtype for part in declaration], "the iterator")
    components = conforming(c, components, declaration, "the iterator's dataset", carry_on=True)
    return tuple(resources.with_named_sizes(c, component) for component in components)


@defines(
    "IteratorGetNext IteratorGetNextSync",
    traits=[Trait.DATA_SOURCE, Trait.NEXT_ELEMENT, Access.READ],
    proof=_MAY_BE_AT_ITS_END,
)
def get_next(c: InferenceContext, tensor: Input, /, components: Components = derived(_next)) -> Outputs:
    tensor.ranked(0)
    return components


@defines("MultiDeviceIteratorGetNextFromShard", proof=_MAY_BE_AT_ITS_END)
def get_next_from_shard(
    c: InferenceContext, shard_num: Input, incarnation_id: Input, components: Components = derived(_next)
) -> Outputs:
    c.scalars(shard_num, incarnation_id)
    return components


@defines(
    "IteratorGetNextAsOptional",
    traits=[Trait.DATA_SOURCE, Trait.NEXT_ELEMENT],
    proof=Unprovable("the iterator may have no dataset, or one that fails"),
)
def get_next_as_optional(c: InferenceContext, components: Components = derived(_next)) -> Handle:
    return Handle("optional", components)


# Managing it


def to_string_handle(c: InferenceContext, tensor: Input, /) -> Handle:
    tensor.ranked(0)
    return _iterator_in(c, tensor)


define("IteratorToStringHandle", to_string_handle, traits=[Access.READ], proof=Proof(data=ALL))
define("MultiDeviceIteratorToStringHandle", to_string_handle)


@defines(
    "IteratorFromStringHandle IteratorFromStringHandleV2 MultiDeviceIteratorFromStringHandle",
    proof=Unprovable("its input may not be the handle of such an iterator"),
)
def from_string_handle(
    c: InferenceContext, handle: Handle = derived(to_string_handle), record: Record = derived(record_of)
) -> Handle:
    """Either attr may be left empty, and then declares nothing."""
    if not (record.types and record.shapes):
        return handle
    return evolve(handle, parts=conforming(c, handle.parts, declaration_of(c, record), "the iterator"))


def manage(c: InferenceContext, handle: Handle = derived(_iterator_in)) -> Shape:
    return SCALAR


define("DeleteIterator", manage, proof=Proof(data=ALL, any_shape=ALL))
define("DeleteMultiDeviceIterator IteratorGetDevice ExperimentalIteratorGetDevice IteratorGetModelProto", manage)


@defines("SerializeIterator", proof=Unprovable("the iterator may have no dataset, or state that cannot be serialized"))
def serialize(c: InferenceContext, handle: Handle = derived(to_string_handle)) -> Shape:
    return Shape(c.fresh())
