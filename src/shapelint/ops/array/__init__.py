"""Ops that measure, rearrange, select and fill tensors without computing on their elements."""
