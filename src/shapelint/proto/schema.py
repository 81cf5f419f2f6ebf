"""The private descriptor pool, and message classes made from it on demand."""

from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Message: TypeAlias = Any
"""An instance of a class that is made at run time, whose fields a type checker cannot see."""


def _load_pool() -> descriptor_pool.DescriptorPool:
    pool = descriptor_pool.DescriptorPool()
    compiled = Path(__file__).with_name("descriptors.bin").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled).file:
        pool.AddSerializedFile(file.SerializeToString())
    return pool


_POOL = _load_pool()


@cache
def message_class(name: str) -> type[Message]:
    """The class of the message that ``protos/`` calls ``name``, such as ``"GraphDef"``."""
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"shapelint.{name}"))
