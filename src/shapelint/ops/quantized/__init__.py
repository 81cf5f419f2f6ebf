"""Quantized tensors: converting to and from them, and computing on them."""
