"""TensorFlow Lite: what its converter refuses with built-in ops only, and what its interpreter is known to run.

`converter` inlines, folds and prunes a model as the converter does. `facets` describes each node that is left, and
`table` has what the real converter made of nodes with that description.
"""
