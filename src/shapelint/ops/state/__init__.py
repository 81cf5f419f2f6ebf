"""Ops on what persists or is passed by handle: variables, queues, tables and their kin."""
