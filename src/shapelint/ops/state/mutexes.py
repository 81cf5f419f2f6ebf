"""Mutexes, which make critical sections."""

from shapelint.ops.common.resources import resource_in
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Handle, Shape


@shape_fn("MutexV2")
def mutex(c: InferenceContext) -> Handle:
    return Handle("mutex")


@shape_fn("MutexLock")
def lock(c: InferenceContext) -> Shape:
    resource_in(c, "mutex", "mutex")
    return SCALAR


@shape_fn("ConsumeMutexLock")
def consume_lock(c: InferenceContext) -> None:
    c.scalars("mutex_lock")
