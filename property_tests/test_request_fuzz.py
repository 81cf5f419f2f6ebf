"""Whatever a request holds, it is judged or is refused with a reason, and nothing that does not fit is passed."""

import copy
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapelint
from property_tests.test_checkpoint_index import edited, edits
from property_tests.test_kept_contracts import places
from shapelint import UsageError
from shapelint.cli.predict_request import read_request
from shapelint.render import FileResult
from tests.compatibility.test_compare import kept, tensor

INPUTS = {
    "ids": tensor("batch", "n", dtype="int32", range=[0, 9]),
    "levels": tensor("batch", 2, dtype="float16", ranges=[[0.0, 1.0], [-1.0, None]], optional=True),
    "words": tensor("batch", dtype="string", vocabulary={"size": 1, "keys": ["a"]}),
    "records": tensor("batch", dtype="string", features={"age": tensor(1, dtype="int64")}),
}
CONTRACTS = shapelint.load_contracts(kept(INPUTS, conditions=["n % 2 == 0"], key="serving_default"))
ROW = {"ids": [0, 9], "levels": [0.5, 3], "words": {"b64": "YQ=="}, "records": ""}
BODIES = [
    {"signature_name": "serving_default", "instances": [ROW, copy.deepcopy(ROW)]},
    {"inputs": {name: [value] for name, value in ROW.items()}},
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 10) | st.floats() | st.text(max_size=3)
    | st.sampled_from([2**31, 2**63, 10**400, "a", "\0", "\ud800", "YQ", "=", "é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["b64", "ids", "\ud800"]), inner),
    max_leaves=4,
)  # fmt: skip


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("requests") / "body.json"


def errors(path, content):
    path.write_bytes(content)
    return read_request(path).judged(FileResult("model"), CONTRACTS, None).diagnostics


def assert_ids_fit(body):
    rows = [each["ids"] for each in body["instances"]] if "instances" in body else body["inputs"]["ids"]
    ids = np.array(rows)
    assert ids.dtype.kind == "i" and ids.ndim == 2 and ids.shape[1] % 2 == 0
    assert 0 <= ids.min() <= ids.max() <= 9


@pytest.mark.parametrize("body", BODIES)
def test_the_intact_bodies_fit(path, body):
    assert errors(path, json.dumps(body).encode()) == ()


@given(st.sampled_from(BODIES), st.data())
def test_edited_values(path, body, data):
    body = copy.deepcopy(body)
    for _ in range(data.draw(st.integers(1, 2))):
        holder, key = data.draw(st.sampled_from(list(places(body))))
        holder[key] = data.draw(VALUES)
    with suppress(UsageError):
        if not errors(path, json.dumps(body).encode()):
            assert_ids_fit(body)


@given(st.sampled_from(BODIES), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), edits)
def test_edited_bytes(path, body, encoding, changes):
    content = edited(json.dumps(body).encode(encoding), changes)
    with suppress(UsageError):
        if not errors(path, content):
            assert_ids_fit(json.loads(content))
