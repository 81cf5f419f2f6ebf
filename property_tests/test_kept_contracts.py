"""However a kept contract is damaged, it is compared and used, or is refused with a reason."""

import copy
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapelint
from property_tests.test_checkpoint_index import edited, edits
from shapelint import LoadError, UsageError
from tests.compatibility.test_compare import kept, tensor

INTACT = kept(
    {
        "ids": tensor("batch", "n", dtype="int32", range=[0, "n - 1"]),
        "levels": tensor(2, ranges=[[0.0, 1.0], [None, "n"]], optional=True),
        "words": tensor("batch", dtype="string", vocabulary={"size": 2, "keys": ["a", {"b64": "/w=="}]}),
        "records": tensor("batch", dtype="string", features={"age": tensor(2, dtype="int64", required=True)}),
    },
    {"y": tensor("batch", "(n + 1) // 2", None)},
    ["n % 2 == 0"],
    [{"node": "a", "function": None, "reason": "it decodes data"}],
    costs={"serve": {"parameters": 5, "parameter_bytes": 20, "multiply_adds": "5 * batch * n"}},
    errors={"serve": ["it fails"]},
    oldest_release="2.3",
)
FORMULAS = [
    "?",
    "n",
    "n // 0",
    "n // (n - 2)",
    "-n",
    "batch * n",
    "False",
    "n == ?",
    "n < 0",
    "9" * 400,
    "n * " + "9" * 30,
]
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, 2**63, 2**70, "", "uint8", *FORMULAS]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["shape", "dtype", "x"]), inner),
    max_leaves=4,
)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@st.composite
def damaged_contracts(draw):
    damaged = copy.deepcopy(INTACT)
    for _ in range(draw(st.integers(1, 2))):
        holder, key = draw(st.sampled_from(list(places(damaged))))
        holder[key] = draw(VALUES)
    return damaged


@given(damaged_contracts())
def test_a_damaged_contract_is_answered(damaged):
    for sides in ((INTACT, damaged), (damaged, INTACT)):
        with suppress(LoadError):
            assert str(shapelint.diff(*sides)).endswith("in 1 model")


REQUEST = shapelint.load_contracts(INTACT)["serve"].example(batch=2)


def use(source):
    with suppress(LoadError):
        for contract in shapelint.load_contracts(source).values():
            assert all(each.message for each in contract.violations(REQUEST))
            with suppress(UsageError):
                assert contract.violations(contract.example()) == []


@given(damaged_contracts())
def test_a_damaged_contract_judges_requests(damaged):
    use(damaged)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("kept") / "contract.json"


@given(st.sampled_from(["utf-8", "utf-16"]), st.integers(0, 1000), edits)
def test_a_damaged_file_is_answered(path, encoding, start, changes):
    content = json.dumps(INTACT).encode(encoding)
    path.write_bytes(content[:start] + edited(content[start:], changes))
    use(path)
    with suppress(LoadError):
        assert str(shapelint.diff(INTACT, path)).endswith("in 1 model")
