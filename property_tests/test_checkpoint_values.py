"""The reader of a checkpoint's values gives back what was written, and meets any damage with a `LoadError`."""

import math
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from property_tests.test_checkpoint_index import edited, edits
from shapelint import LoadError
from shapelint.formats.checkpoint_values import CheckpointValues
from shapelint.proto import message_class
from tests.checks.models import block, shape_proto, table, write_values


@st.composite
def tensor(draw):
    shape = draw(st.lists(st.integers(0, 3), max_size=2))
    count = math.prod(shape)
    if draw(st.booleans()):
        return "string", shape, draw(st.lists(st.binary(max_size=200), min_size=count, max_size=count))
    return "float32", shape, draw(st.binary(min_size=4 * count, max_size=4 * count))


tensors = st.dictionaries(st.text("ab/", min_size=1, max_size=3), tensor(), min_size=1, max_size=3)
numbers = st.integers(-1, 12) | st.integers(-(2**63), 2**63 - 1)


@given(tensors, edits)
def test_values_come_back_as_written_or_damage_is_refused(written, changes):
    with TemporaryDirectory() as folder:
        values = CheckpointValues(write_values(Path(folder, "model"), written))
        assert {key: values.read(key) for key in written} == {key: each[2] for key, each in written.items()}
        shard = Path(folder, "model.data-00000-of-00001")
        shard.write_bytes(edited(shard.read_bytes(), changes))
        for key, (_, _, content) in written.items():
            with suppress(LoadError):
                assert values.read(key) == content


@given(st.integers(0, 40), st.lists(numbers, max_size=2), numbers, numbers, st.binary(max_size=12))
def test_an_index_cannot_ask_for_more_than_the_shard_has(dtype, shape, offset, size, data):
    entry = message_class("BundleEntryProto")(dtype=dtype, shape=shape_proto(shape), offset=offset, size=size)
    header = message_class("BundleHeaderProto")(num_shards=1)
    with TemporaryDirectory() as folder, suppress(LoadError):
        pairs = [(b"", header.SerializeToString()), (b"key", entry.SerializeToString())]
        Path(folder, "model.index").write_bytes(table(block(pairs)))
        Path(folder, "model.data-00000-of-00001").write_bytes(data)
        assert len(CheckpointValues(Path(folder, "model")).read("key")) <= len(data)
