"""Cost functions, and where ops keep their outputs. A built-in op without a cost function has no multiply-adds."""

from shapelint.ops.costs import convolutions, products, recurrent, storage

__all__ = ["convolutions", "products", "recurrent", "storage"]
