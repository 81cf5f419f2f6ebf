"""However a kept contract is damaged, it is compared or is refused with a reason."""

import copy
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

import shapelint
from shapelint import LoadError
from tests.compatibility.test_compare import kept, tensor

INTACT = kept(
    {
        "ids": tensor("batch", "n", dtype="int32", range=[0, "n - 1"]),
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


@given(st.data())
def test_a_damaged_contract_is_answered(data):
    damaged = copy.deepcopy(INTACT)
    for _ in range(data.draw(st.integers(1, 2))):
        holder, key = data.draw(st.sampled_from(list(places(damaged))))
        holder[key] = data.draw(VALUES)
    for sides in ((INTACT, damaged), (damaged, INTACT)):
        with suppress(LoadError):
            assert str(shapelint.diff(*sides)).endswith("in 1 model")
