"""Ops that drive TPUs."""
