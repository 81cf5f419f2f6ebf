"""TF.js graph models: a GraphDef as loose JSON, whose constants lie in shards beside it."""

from shapelint.formats.tfjs.reader import read_tfjs

__all__ = ["read_tfjs"]
