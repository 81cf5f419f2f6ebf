"""Mistakes that TensorFlow lets pass, or meets only on some data. Each lint stays quiet where one may be meant."""
