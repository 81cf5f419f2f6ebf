"""The reader of checkpoint indexes gives back what was written, and meets any damage with a `LoadError`."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapelint import LoadError
from shapelint.formats.checkpoint import read_index
from shapelint.proto.wire import varint
from tests.checks.models import index_block, table

tensors = st.dictionaries(
    st.text("ab/é", min_size=1, max_size=6),
    st.tuples(st.sampled_from(["float32", "int64", "string"]), st.lists(st.integers(0, 2**40), max_size=3)),
    max_size=4,
)
edits = st.lists(st.tuples(st.integers(0, 255), st.integers(0, 4), st.binary(max_size=4)), min_size=1, max_size=3)


def edited(data, changes):
    for place, removed, added in changes:
        at = place % (len(data) + 1)
        data = data[:at] + added + data[at + removed :]
    return data


@given(tensors)
def test_round_trip(written):
    read = read_index(table(index_block(written))).tensors
    assert {key: (stored.dtype.name, list(stored.shape)) for key, stored in read.items()} == written


@given(tensors, edits)
def test_damage_is_refused_or_harmless(written, changes):
    data = table(index_block(written))
    with suppress(LoadError):
        assert read_index(edited(data, changes)) == read_index(data)


@given(tensors, edits, st.booleans())
def test_damage_under_a_right_checksum_is_refused_or_gives_a_coherent_index(written, changes, is_compressed):
    content = index_block(written)
    if is_compressed:  # as one literal
        content = varint(len(content)) + bytes([61 << 2]) + (len(content) - 1).to_bytes(2, "little") + content
    with suppress(LoadError):
        index = read_index(table(edited(content, changes), is_compressed))
        assert all(0 <= shard < index.shard_count for shard in index.shard_sizes)


@given(tensors, st.integers(1, 100))
def test_truncation_is_refused(written, lost):
    with pytest.raises(LoadError):
        read_index(table(index_block(written))[:-lost])
