"""The ways in which a runtime takes a model in."""

from typing import NamedTuple


class Loader(NamedTuple):
    is_tensorflows: bool
    """A release of TensorFlow loads the graph, with the ops that libraries have registered."""
    binds_signatures: bool
    """A request is held to the dtypes and shapes of its signature, and must feed every placeholder."""
    is_python: bool
    """It rebuilds the saved objects, makes a saver where there is none, and holds a feed against its recorded shape."""


PYTHON = Loader(is_tensorflows=True, binds_signatures=True, is_python=True)
CPP = Loader(is_tensorflows=True, binds_signatures=True, is_python=False)
"""It runs the restore op and the init op in a session, and nothing else."""
