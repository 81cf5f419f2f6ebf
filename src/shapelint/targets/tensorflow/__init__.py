"""TensorFlow itself, on a CPU or on a machine that has a GPU too."""
