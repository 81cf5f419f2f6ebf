"""Ops that move tensors between devices, processes and concurrent runs."""
