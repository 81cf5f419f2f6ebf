"""Random numbers and samplers."""
