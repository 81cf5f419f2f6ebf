"""The parts of ``tools/record_lite.py``."""
