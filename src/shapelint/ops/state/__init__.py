"""Ops on what persists or is passed by handle: variables, lists, arrays, queues and tables."""
