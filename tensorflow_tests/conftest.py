"""These tests need TensorFlow, Keras 3 and tf_keras, and fail without them. The default run leaves them out."""

import linecache

import pytest


@pytest.fixture
def code_at():
    """The text of the line that a diagnostic or a place names."""
    return lambda found: linecache.getline(found.source.file, found.source.line).strip()
