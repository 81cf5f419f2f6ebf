"""The private descriptor pool, and message classes made from it on demand."""

from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf import descriptor_pool, message_factory

from shapelint.proto import wire

Message: TypeAlias = Any
"""An instance of a class that is made at run time, whose fields a type checker cannot see."""


def _load_pool() -> descriptor_pool.DescriptorPool:
    pool = descriptor_pool.DescriptorPool()
    files = Path(__file__).with_name("descriptors.bin").read_bytes()  # a FileDescriptorSet
    for *_, start, end in wire.fields(files, 0, len(files)):
        pool.AddSerializedFile(files[start:end])
    return pool


_POOL = _load_pool()


def descriptor_of(name: str) -> Any:
    """The descriptor of the message that ``protos/`` calls ``name``, such as ``"GraphDef"``."""
    return _POOL.FindMessageTypeByName(f"shapelint.{name}")


@cache
def message_class(name: str) -> type[Message]:
    return message_factory.GetMessageClass(descriptor_of(name))
