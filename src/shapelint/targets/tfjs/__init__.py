"""TF.js, which has kernels of its own. What is known of them was recorded by ``tools/record_tfjs``."""
