"""Turning serialised records into tensors, and back."""
