"""Ragged tensors: flat values with nested partitions into rows."""
