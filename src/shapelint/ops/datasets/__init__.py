"""tf.data: what each dataset gives, how many of them, and the iterators that take them out."""
