"""Arithmetic: element by element, along axes, and on matrices."""
