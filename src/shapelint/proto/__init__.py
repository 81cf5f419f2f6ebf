"""TensorFlow's file formats as protobuf messages, built from ``protos/``.

The classes live in a descriptor pool of their own, so they never clash with TensorFlow's.
"""

from shapelint.proto.schema import Message, message_class

__all__ = ["Message", "message_class"]
