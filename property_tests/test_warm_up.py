"""The reader of warm-up files gives back what was written, notices any changed byte, and never raises."""

import io

from hypothesis import given
from hypothesis import strategies as st

from shapelint.formats.checkpoint import checksum
from shapelint.formats.tfrecord import read_records
from shapelint.graph import Graph, Model
from shapelint.targets.serving.warm_up import judge_warm_up
from tests.targets.test_serving import GOOD, framed, relu

MODEL = Model(Graph(), "saved_model", relu())


def severity(content):
    diagnostic = judge_warm_up(io.BytesIO(content), MODEL)
    return diagnostic and str(diagnostic.severity)


@given(st.lists(st.binary(max_size=20), max_size=5), st.integers(0, 60))
def test_records_are_read_back_within_the_limit(records, limit):
    read = list(read_records(io.BytesIO(framed(*records)), limit))
    assert all(got in (None, written) for got, written in zip(read, records, strict=True))
    assert sum(len(each) for each in read if each) <= limit
    assert None not in read or sum(map(len, records)) > limit


@given(st.integers(0, 2 * len(framed(GOOD)) - 1), st.integers(1, 255))
def test_a_changed_byte_is_an_error(place, change):
    content = bytearray(framed(GOOD, GOOD))
    content[place] ^= change
    assert severity(content) == "error"


@given(st.integers(0, len(GOOD)), st.integers(0, 3), st.binary(max_size=6), st.binary(max_size=30))
def test_any_content_gets_a_verdict(place, removed, added, tail):
    record = GOOD[:place] + added + GOOD[place + removed :]
    assert severity(framed(record) + tail) in (None, "error")


@given(st.integers(2**20, 2**64 - 1))
def test_a_huge_length_is_not_allocated(length):
    encoded = length.to_bytes(8, "little")
    assert severity(encoded + checksum(encoded) + GOOD) == "error"
