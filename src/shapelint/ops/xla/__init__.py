"""Ops that only the XLA compiler implements."""
