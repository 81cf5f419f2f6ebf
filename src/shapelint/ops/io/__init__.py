"""Ops that deal with the world outside the graph: files, checkpoints, summaries and debuggers."""
