"""Sparse tensors, as coordinates with values or as compressed rows."""
