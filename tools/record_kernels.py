"""Record the installed TensorFlow's kernels in the file that `shapelint.registry.kernels` reads.

Install the ``tensorflow`` wheel, not ``tensorflow-cpu``: it lists its GPU kernels even on a machine without a GPU.
"""

from collections import defaultdict
from collections.abc import Iterator

import tensorflow as tf
from tensorflow.python.framework.kernels import get_all_registered_kernels

from shapelint.registry import catalogue
from shapelint.registry.kernels import DEVICES, XLA_DEVICES
from shapelint.types import dtypes

Group = frozenset[tuple[str, frozenset[int]]]
"""The numbers of the dtypes that some kernels take, by attr."""


def registered() -> dict[tuple[str, str], set[Group]]:
    """The kernels by op and device, but for those that a node has to ask for by their label."""
    tf.function(tf.negative, jit_compile=True)(tf.ones(1))  # XLA registers its kernels when it first compiles
    found = defaultdict(set)
    for kernel in get_all_registered_kernels().kernel:
        typed = [(each.name, frozenset(each.allowed_values.list.type)) for each in kernel.constraint]
        for device in DEVICES if kernel.device_type == "DEFAULT" else [kernel.device_type]:
            if not kernel.label:
                found[kernel.op, device].add(frozenset((attr, allowed) for attr, allowed in typed if allowed))
    return found


def merged(groups: set[Group]) -> set[Group]:
    """The same kernels in fewer groups: those that differ in a single attr become one."""
    if frozenset() in groups:
        return {frozenset()}
    for attr in sorted({attr for group in groups for attr, _ in group}):
        allowed_by_rest: dict[Group, frozenset[int]] = defaultdict(frozenset)
        constrained = {group for group in groups if attr in dict(group)}
        for group in constrained:
            allowed_by_rest[frozenset(pair for pair in group if pair[0] != attr)] |= dict(group)[attr]
        groups = (groups - constrained) | {rest | {(attr, allowed)} for rest, allowed in allowed_by_rest.items()}
    return groups


def spell(device: str, group: Group) -> str:
    names = {attr: ",".join(dtypes.BY_NUMBER[number].name for number in sorted(allowed)) for attr, allowed in group}
    return " ".join([device, *(f"{attr}={names[attr]}" for attr in sorted(names))])


def kernel_lines(kernels: dict[tuple[str, str], set[Group]]) -> Iterator[str]:
    devices = [*DEVICES, *XLA_DEVICES.values()]
    for op in catalogue.lines():
        if fields := sorted(spell(device, group) for device in devices for group in merged(kernels[op, device])):
            yield "\t".join([op, *fields])


def main() -> None:
    kernels = registered()
    if not kernels["MatMul", "GPU"]:
        raise SystemExit("this TensorFlow was built without GPU kernels")
    catalogue.write_lines("kernels.tsv", kernel_lines(kernels))


if __name__ == "__main__":
    main()
