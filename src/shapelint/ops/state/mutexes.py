"""Mutexes, which make critical sections."""

from shapelint.ops.common.handles import container
from shapelint.ops.common.resources import NAMES, given_its_handle, resource_in
from shapelint.registry import Proof, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import Handle


@defines("MutexV2", proof=Proof(covers=NAMES))
def new_mutex(c: InferenceContext) -> Handle:
    return Handle("mutex")


@defines("MutexLock", proof=given_its_handle())
def lock(c: InferenceContext, mutex: Input) -> Handle:
    resource_in(c, mutex, "mutex")
    return Handle("lock")


@defines("ConsumeMutexLock", proof=given_its_handle())
def consume_lock(c: InferenceContext, mutex_lock: Input) -> None:
    mutex_lock.ranked(0)
    container(c, mutex_lock, "lock")
